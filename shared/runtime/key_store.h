/* Reads certificates and a key from PEM, DER or PKCS12. */
#pragma once

#include "core/security_options.h"

#include <openssl/x509.h>

/* `{0}` is an empty one. */
typedef struct KeyStore {
    EVP_PKEY *key;
    STACK_OF(X509) * certificates;
} KeyStore;

static inline bool key_store_is_given(const TlsSource *source)
{
    return source->path || source->text;
}

/* Adds to `store`. A JKS store is refused with the command that converts it. */
bool key_store_read(const TlsSource *source, bool wants_key, KeyStore *store, Error *error);
void key_store_free(KeyStore *store);
