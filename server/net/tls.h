// The daemon's certificate and key, which the TCP and the HTTP listener share. It speaks TLS 1.3.
#ifndef ECSD_NET_TLS_H
#define ECSD_NET_TLS_H

#include <openssl/ssl.h>

#include "server/base/error.h"

#define TLS_OLD_VERSIONS_OFF (SSL_OP_NO_TLSv1 | SSL_OP_NO_TLSv1_1 | SSL_OP_NO_TLSv1_2)

typedef struct TlsFiles {
    char *certificate; // PEM: the daemon's own, then any intermediate ones
    char *key;
} TlsFiles;

typedef struct Tls {
    TlsFiles files; // borrowed
    SSL_CTX *context;
} Tls;

// The caller frees *tls, also after a failure.
bool tls_open(TlsFiles files, Tls **tls, Error *err);
void tls_free(Tls *tls);

// NULL, or why every client will refuse the certificate today.
const char *tls_find_date_problem(const Tls *tls);

// Whether the certificate is for this name or address.
bool tls_covers_host(const Tls *tls, const char *host);

#endif
