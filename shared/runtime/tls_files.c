#include "runtime/tls_files.h"

#include "runtime/key_store.h"
#include "runtime/system.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/provider.h>
#include <openssl/x509v3.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static const char DESCRIPTORS[] = "/proc/self/fd/";

/* Frees `pem`. libpq refuses a key that others may read. */
static bool publish(BIO *pem, char **path, Error *error)
{
    char *data;
    size_t length = (size_t)BIO_get_mem_data(pem, &data);
    int descriptor = memfd_create("rowcast-tls", MFD_CLOEXEC);
    if (descriptor >= 0) {
        char name[sizeof DESCRIPTORS + INTEGER_TEXT_MAX] = "";
        digits_of_signed(copy_text(name, DESCRIPTORS), descriptor);
        *path = heap_text(bytes_of_text(name));
    }
    bool written = descriptor >= 0 && fchmod(descriptor, S_IRUSR) == 0 &&
                   write_fully(descriptor, (Bytes){data, length}) && access(*path, R_OK) == 0;
    if (!written)
        error_set(error, ERROR_TRANSIENT, "Cannot keep a certificate in memory, under %s: %s.",
                  DESCRIPTORS, strerror(errno));
    BIO_free(pem);
    return written;
}

static bool lacks(const TlsSource *source, const char *what, Error *error)
{
    return FAIL(error, ERROR_CONFIG, "%s: %s holds no %s.", source->property,
                source->path ? source->path : "the text", what);
}

/* Java trusts each certificate of a store. OpenSSL trusts only roots, unless it is told more. */
static bool publish_authorities(const TlsSource *source, TlsFiles *files, Error *error)
{
    KeyStore store = {0};
    bool done = key_store_read(source, false, &store, error) &&
                (sk_X509_num(store.certificates) > 0 || lacks(source, "certificate", error));
    if (done) {
        BIO *pem = BIO_new(BIO_s_secmem());
        for (int i = 0; i < sk_X509_num(store.certificates); i++) {
            X509 *certificate = sk_X509_value(store.certificates, i);
            if (X509_self_signed(certificate, 0) == 1)
                PEM_write_bio_X509(pem, certificate);
            else if (X509_add1_trust_object(certificate, OBJ_nid2obj(NID_server_auth)))
                PEM_write_bio_X509_AUX(pem, certificate);
        }
        done = publish(pem, &files->authorities, error);
    }
    key_store_free(&store);
    return done;
}

/* Of `child`, or with none the key's own certificate. */
static X509 *find_next_in_chain(const KeyStore *store, X509 *child)
{
    for (int i = 0; i < sk_X509_num(store->certificates); i++) {
        X509 *certificate = sk_X509_value(store->certificates, i);
        if (child ? X509_cmp(certificate, child) != 0 &&
                        X509_check_issued(certificate, child) == X509_V_OK
                  : X509_check_private_key(certificate, store->key) == 1)
            return certificate;
    }
    return NULL;
}

/* A key store often holds other certificates too, and in any order. */
static bool publish_identity(const TlsOptions *options, TlsFiles *files, Error *error)
{
    KeyStore store = {0};
    bool has_own = key_store_is_given(&options->certificate);
    bool done = key_store_read(&options->key, true, &store, error) &&
                (store.key || lacks(&options->key, "private key", error)) &&
                (!has_own || key_store_read(&options->certificate, false, &store, error));
    X509 *next = done ? find_next_in_chain(&store, NULL) : NULL;
    if (done && !next)
        done = FAIL(error, ERROR_CONFIG, "%s: no certificate there or in %s belongs to the key.",
                    options->key.property, options->certificate.property);
    if (done) {
        BIO *chain = BIO_new(BIO_s_secmem());
        for (int left = sk_X509_num(store.certificates); next && left > 0; left--) {
            PEM_write_bio_X509(chain, next);
            next = find_next_in_chain(&store, next);
        }
        done = publish(chain, &files->certificate, error);
    }
    if (done) {
        BIO *key = BIO_new(BIO_s_secmem());
        PEM_write_bio_PrivateKey(key, store.key, NULL, NULL, 0, NULL, NULL);
        done = publish(key, &files->key, error);
    }
    key_store_free(&store);
    return done;
}

bool tls_files_open(const TlsOptions *options, TlsFiles *files, Error *error)
{
    *files = (TlsFiles){0};
    bool has_authorities = key_store_is_given(&options->authorities);
    bool has_key = key_store_is_given(&options->key);
    if (!has_key && key_store_is_given(&options->certificate))
        return FAIL(error, ERROR_CONFIG, "%s needs its key in %s.", options->certificate.property,
                    options->key.property);
    if (!has_authorities && !has_key)
        return true;
    /* Older Java encrypts stores with RC2 and keys with DES. TLS itself must not get those. */
    OSSL_LIB_CTX *library = OSSL_LIB_CTX_new();
    OSSL_PROVIDER *providers[] = {OSSL_PROVIDER_load(library, "default"),
                                  OSSL_PROVIDER_load(library, "legacy")};
    OSSL_LIB_CTX *usual = OSSL_LIB_CTX_set0_default(library);
    bool done = (!has_authorities || publish_authorities(&options->authorities, files, error)) &&
                (!has_key || publish_identity(options, files, error));
    OSSL_LIB_CTX_set0_default(usual);
    for (size_t i = 0; i < COUNT_OF(providers); i++)
        if (providers[i])
            OSSL_PROVIDER_unload(providers[i]);
    OSSL_LIB_CTX_free(library);
    ERR_clear_error();
    if (!done)
        tls_files_close(files);
    return done;
}

static TlsSource file_source(const char *property, const char *path, const char *password_property,
                             const char *password)
{
    return (TlsSource){property, path, NULL, password_property, {password}};
}

bool tls_files_open_for_database(const DatabaseOptions *options, TlsFiles *files, Error *error)
{
    TlsOptions tls = {
        .authorities =
            options->truststore
                ? file_source("database.ssl.truststore", options->truststore,
                              "database.ssl.truststore.password", options->truststore_password)
                : file_source("database.sslrootcert", options->sslrootcert, "database.sslpassword",
                              options->sslpassword),
        .key = options->keystore
                   ? file_source("database.ssl.keystore", options->keystore,
                                 "database.ssl.keystore.password", options->keystore_password)
                   : file_source("database.sslkey", options->sslkey, "database.sslpassword",
                                 options->sslpassword),
        .certificate = file_source("database.sslcert", options->sslcert, "database.sslpassword",
                                   options->sslpassword),
    };
    /* From version 16, libpq takes this word for the system's authorities. */
    if (tls.authorities.path && strcmp(tls.authorities.path, "system") == 0)
        tls.authorities.path = NULL;
    /* libpq then looks for the key in its usual place. */
    if (!key_store_is_given(&tls.key))
        tls.certificate.path = NULL;
    return tls_files_open(&tls, files, error);
}

void tls_files_close(TlsFiles *files)
{
    char *paths[] = {files->authorities, files->certificate, files->key};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        if (paths[i])
            close((int)strtol(paths[i] + strlen(DESCRIPTORS), NULL, 10));
        free(paths[i]);
    }
    *files = (TlsFiles){0};
}

bool tls_is_refusal(const char *message)
{
    return strcasestr(message, "certificate") || strstr(message, "alert unknown ca") ||
           strstr(message, "alert handshake failure");
}
