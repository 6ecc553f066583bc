#include "client/c/tls.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <poll.h>
#include <string.h>

#include "client/c/socket.h"

#define READ_AHEAD_BYTES (128 << 10)

struct Tls {
    int socket;
    BIO_METHOD *sender;
    SSL_CTX *context;
    SSL *ssl;
};

// OpenSSL's own way to write would raise SIGPIPE in the user's program.
static int send_sealed(BIO *bio, const char *data, int bytes) {
    const Tls *tls = BIO_get_data(bio);
    ssize_t sent = send(tls->socket, data, (size_t)bytes, MSG_NOSIGNAL);
    BIO_clear_retry_flags(bio);
    if (sent < 0 && (errno == EAGAIN || errno == EINTR)) {
        BIO_set_retry_write(bio);
    }
    return (int)sent;
}

static long control(BIO *bio, int command, long number, void *pointer) {
    (void)bio;
    (void)number;
    (void)pointer;
    return command == BIO_CTRL_FLUSH;
}

static bool attach_socket(Tls *tls) {
    tls->sender = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "ecsd");
    if (!tls->sender) {
        return false;
    }
    BIO_meth_set_write(tls->sender, send_sealed);
    BIO_meth_set_ctrl(tls->sender, control);
    BIO *bio = BIO_new(tls->sender);
    if (!bio) {
        return false;
    }
    BIO_set_data(bio, tls);
    SSL_set0_wbio(tls->ssl, bio);
    return SSL_set_rfd(tls->ssl, tls->socket);
}

static bool expect_host(SSL *ssl, const char *host) {
    SSL_set_verify(ssl, SSL_VERIFY_PEER, NULL);
    SSL_set_hostflags(ssl, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    return X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), host) ||
           (SSL_set1_host(ssl, host) && SSL_set_tlsext_host_name(ssl, host));
}

static bool prepare(Tls *tls, const char *host) {
    tls->context = SSL_CTX_new(TLS_client_method());
    tls->ssl = tls->context ? SSL_new(tls->context) : NULL;
    if (!tls->ssl) {
        return false;
    }
    SSL_set_min_proto_version(tls->ssl, TLS1_3_VERSION);
    // A message says where it ends, so one that was cut short cannot pass for a whole one.
    SSL_set_options(tls->ssl, SSL_OP_IGNORE_UNEXPECTED_EOF);
    SSL_set_mode(tls->ssl, SSL_MODE_ENABLE_PARTIAL_WRITE);
    SSL_set_read_ahead(tls->ssl, true);
    SSL_set_default_read_buffer_len(tls->ssl, READ_AHEAD_BYTES);
    return attach_socket(tls) && expect_host(tls->ssl, host);
}

static bool load_authorities(EcsdClient *client, const char *ca_file) {
    SSL_CTX *context = client->tls->context;
    ERR_clear_error();
    if (ca_file ? SSL_CTX_load_verify_file(context, ca_file)
                : SSL_CTX_set_default_verify_paths(context)) {
        return true;
    }
    unsigned long code = ERR_peek_error();
    return client_break(client, "cannot use the CA file %.300s: %s",
                        ca_file ? ca_file : "of the system",
                        ERR_SYSTEM_ERROR(code) ? strerror(ERR_GET_REASON(code))
                                               : "it holds no certificate in PEM form");
}

static bool explain_handshake(EcsdClient *client, const char *host) {
    long verdict = SSL_get_verify_result(client->tls->ssl);
    if (verdict != X509_V_OK) {
        return client_break(client,
                            "cannot trust the certificate of %s: %s (ECSD_CA_FILE names a private "
                            "certificate authority)",
                            host, X509_verify_cert_error_string(verdict));
    }
    const char *reason = ERR_reason_error_string(ERR_peek_error());
    return client_break(client,
                        "the TLS handshake with %s failed: %s; if the daemon has no --tls-cert, "
                        "use tcp://",
                        host, reason ? reason : "it closed the connection");
}

static bool shake_hands(EcsdClient *client, const char *host) {
    SSL *ssl = client->tls->ssl;
    ERR_clear_error();
    for (int status; (status = SSL_connect(ssl)) != 1;) {
        int need = SSL_get_error(ssl, status);
        if (need != SSL_ERROR_WANT_READ && need != SSL_ERROR_WANT_WRITE) {
            return explain_handshake(client, host);
        }
        if (!socket_wait(client, need == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT)) {
            return false;
        }
    }
    return true;
}

bool tls_start(EcsdClient *client, const char *host, const char *ca_file) {
    client->tls = malloc(sizeof *client->tls);
    if (client->tls) {
        *client->tls = (Tls){.socket = client->socket};
    }
    if (!client->tls || !prepare(client->tls, host)) {
        return client_break(client, "cannot set up TLS for %s", host);
    }
    return load_authorities(client, ca_file) && shake_hands(client, host);
}

void tls_free(Tls *tls) {
    if (tls) {
        SSL_free(tls->ssl);
        SSL_CTX_free(tls->context);
        BIO_meth_free(tls->sender);
        free(tls);
    }
}

// Says what a read or a write that moved nothing means, as a system call would.
static ssize_t as_system_call(const Tls *tls) {
    switch (SSL_get_error(tls->ssl, 0)) {
    case SSL_ERROR_ZERO_RETURN:
        return 0;
    case SSL_ERROR_WANT_READ:
    case SSL_ERROR_WANT_WRITE:
        errno = EAGAIN;
        return -1;
    case SSL_ERROR_SYSCALL:
        errno = errno == EAGAIN || errno == EINTR || errno == 0 ? ECONNRESET : errno;
        return -1;
    default:
        errno = EPROTO;
        return -1;
    }
}

ssize_t tls_send(Tls *tls, const struct msghdr *message) {
    const struct iovec *part = message->msg_iov;
    size_t sent = 0;
    ERR_clear_error();
    if (part->iov_len == 0 || SSL_write_ex(tls->ssl, part->iov_base, part->iov_len, &sent)) {
        return (ssize_t)sent;
    }
    errno = as_system_call(tls) == 0 ? EPIPE : errno;
    return -1;
}

ssize_t tls_receive(Tls *tls, const struct msghdr *message) {
    const struct iovec *part = message->msg_iov;
    size_t received = 0;
    ERR_clear_error();
    return SSL_read_ex(tls->ssl, part->iov_base, part->iov_len, &received) ? (ssize_t)received
                                                                           : as_system_call(tls);
}

bool tls_has_input(Tls *tls) {
    ERR_clear_error();
    return SSL_peek_ex(tls->ssl, &(char){0}, 1, &(size_t){0}) || as_system_call(tls) == 0 ||
           errno != EAGAIN;
}

bool tls_has_read_ahead(Tls *tls) {
    return SSL_has_pending(tls->ssl) && tls_has_input(tls);
}
