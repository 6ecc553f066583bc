#include "server/net/tls.h"

#include <glib.h>
#include <openssl/err.h>
#include <openssl/x509v3.h>

#include "server/base/check.h"

// By default OpenSSL would ask for one on the terminal.
// NOLINTNEXTLINE(readability-non-const-parameter): the signature is OpenSSL's
static int refuse_passphrase(char *buffer, int size, int is_for_writing, void *was_asked) {
    (void)buffer;
    (void)size;
    (void)is_for_writing;
    *(bool *)was_asked = true;
    return -1;
}

// What OpenSSL stumbled on first. Its own words for a file that holds something else do not help.
static const char *first_cause(const char *if_unreadable) {
    unsigned long code = ERR_peek_error();
    if (ERR_SYSTEM_ERROR(code)) {
        return g_strerror(ERR_GET_REASON(code));
    }
    return ERR_GET_LIB(code) == ERR_LIB_SSL ? ERR_reason_error_string(code) : if_unreadable;
}

static bool load_key(const Tls *tls, Error *err) {
    bool needs_passphrase = false;
    BIO *file = BIO_new_file(tls->files.key, "r");
    EVP_PKEY *key = file != NULL
                        ? PEM_read_bio_PrivateKey(file, NULL, refuse_passphrase, &needs_passphrase)
                        : NULL;
    BIO_free(file);
    if (key == NULL) {
        return FAIL(err, ECSD_BAD_VALUE, "cannot use the key %s: %s", tls->files.key,
                    needs_passphrase ? "it has a passphrase; `openssl pkey` can remove that"
                                     : first_cause("it holds no private key in PEM form"));
    }
    bool is_its_key = X509_check_private_key(SSL_CTX_get0_certificate(tls->context), key) == 1 &&
                      SSL_CTX_use_PrivateKey(tls->context, key) == 1;
    EVP_PKEY_free(key);
    return is_its_key || FAIL(err, ECSD_BAD_VALUE, "the key %s is not that of the certificate %s",
                              tls->files.key, tls->files.certificate);
}

bool tls_open(TlsFiles files, Tls **tls, Error *err) {
    SSL_CTX *context = SSL_CTX_new(TLS_server_method());
    check_allocated(context != NULL);
    *tls = g_memdup2(&(Tls){files, context}, sizeof(Tls));
    SSL_CTX_set_options(context, TLS_OLD_VERSIONS_OFF);
    SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS);
    // Connections are long, so resuming one would gain little.
    SSL_CTX_set_num_tickets(context, 0);
    if (SSL_CTX_use_certificate_chain_file(context, files.certificate) != 1) {
        return FAIL(err, ECSD_BAD_VALUE, "cannot use the certificate %s: %s", files.certificate,
                    first_cause("it holds no certificate in PEM form"));
    }
    return load_key(*tls, err);
}

void tls_free(Tls *tls) {
    SSL_CTX_free(tls->context);
    g_free(tls);
}

const char *tls_find_date_problem(const Tls *tls) {
    const X509 *certificate = SSL_CTX_get0_certificate(tls->context);
    if (X509_cmp_current_time(X509_get0_notAfter(certificate)) < 0) {
        return "the certificate has expired, so clients will refuse it";
    }
    return X509_cmp_current_time(X509_get0_notBefore(certificate)) > 0
               ? "the certificate is not valid yet, so clients will refuse it"
               : NULL;
}

bool tls_covers_host(const Tls *tls, const char *host) {
    X509 *certificate = SSL_CTX_get0_certificate(tls->context);
    return X509_check_host(certificate, host, 0, 0, NULL) == 1 ||
           X509_check_ip_asc(certificate, host, 0) == 1;
}
