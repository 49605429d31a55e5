/* Java's stores and keys, as the PEM files that the client libraries take. */
#pragma once

#include "core/options.h"

/* Paths, or NULL. The files are in this process's memory, so no key is written to a disk. */
typedef struct TlsFiles {
    char *authorities;
    char *certificate; /* with its chain */
    char *key;
} TlsFiles;

/* Reads PEM, DER and PKCS12, whatever the names say. After a failure there is nothing to close. */
bool tls_files_open(const TlsOptions *options, TlsFiles *files, Error *error);
bool tls_files_open_for_database(const DatabaseOptions *options, TlsFiles *files, Error *error);
void tls_files_close(TlsFiles *files);

/* Under TLS 1.3, the alert that would say so races with the client's next packet. */
#define TLS_HANG_UP_ADVICE "A server also hangs up on a client certificate that it does not trust."

/* Whether a library's message says that either side refuses the other's certificate. */
bool tls_is_refusal(const char *message);
