#include "runtime/key_store.h"

#include "runtime/system.h"

#include <errno.h>
#include <openssl/pem.h>
#include <openssl/pkcs12.h>

enum { STORE_SIZE_MAX = 4 * 1024 * 1024, PEM_LINE_LENGTH = 64 };

typedef enum Outcome { STORE_READ, STORE_LOCKED, STORE_UNKNOWN } Outcome;

static const char PEM_DASHES[] = "-----";

/* In a config, PEM loses its line breaks to spaces, to nothing or to a typed \n. */
static Bytes with_pem_lines(Arena *arena, const char *text)
{
    ByteBuffer pem = {.allocator = HEAP};
    size_t column = 0;
    for (const char *at = text, *end; *at; at++) {
        if (text_starts_with_any_case(at, PEM_DASHES) &&
            (end = strstr(at + strlen(PEM_DASHES), PEM_DASHES))) {
            end += strlen(PEM_DASHES);
            buffer_format(&pem, "%s%.*s\n", column > 0 ? "\n" : "", (int)(end - at), at);
            at = end - 1;
            column = 0;
        } else if (*at == '\\') {
            at += at[1] == 'n' || at[1] == 'r';
        } else if ((unsigned char)*at > ' ') {
            column = (column + 1) % PEM_LINE_LENGTH;
            buffer_format(&pem, "%c%s", *at, column == 0 ? "\n" : "");
        }
    }
    return buffer_move_to(&pem, arena);
}

static const char *for_shell(Arena *arena, const char *path)
{
    ByteBuffer quoted = {.allocator = HEAP};
    for (; *path; path++)
        buffer_put(&quoted, *path == '\'' ? bytes_of_text("'\\''") : (Bytes){path, 1});
    return buffer_move_to(&quoted, arena).data;
}

static bool refuse_jks(Arena *arena, const TlsSource *source, const char *path, Error *error)
{
    const char *quoted = for_shell(arena, path);
    /* PKCS12 has one password. With the option that sees to it, keytool copies only keys. */
    const char *const *passwords = source->passwords;
    bool has_two = passwords[0] && passwords[1] && strcmp(passwords[0], passwords[1]) != 0;
    return FAIL(error, ERROR_CONFIG,
                "%s: %s is a JKS store, which only Java reads. Put its password in the variable "
                "STOREPASS, convert it, and give the new file with the same password:\n"
                "keytool -importkeystore -srckeystore '%s' -destkeystore '%s.p12' -deststoretype "
                "PKCS12 -srcstorepass:env STOREPASS -deststorepass:env STOREPASS%s",
                source->property, path, quoted, quoted,
                has_two ? " -destkeypass:env STOREPASS" : "");
}

static bool load(Arena *arena, const TlsSource *source, Bytes *bytes, Error *error)
{
    static const char scheme[] = "file:";
    if (source->text) {
        *bytes = with_pem_lines(arena, source->text);
        return true;
    }
    if (strstr(source->path, PEM_DASHES))
        return FAIL(error, ERROR_CONFIG, "%s takes a file's path, and not its contents.",
                    source->property);
    const char *path =
        source->path + (text_starts_with_any_case(source->path, scheme) ? strlen(scheme) : 0);
    if (!read_file(arena, path, STORE_SIZE_MAX, bytes))
        return FAIL(error, ERROR_CONFIG, "%s: cannot read %s: %s.", source->property, path,
                    strerror(errno));
    if (bytes->length > STORE_SIZE_MAX)
        return FAIL(error, ERROR_CONFIG, "%s: %s is larger than %d bytes, which no store is.",
                    source->property, path, STORE_SIZE_MAX);
    bool is_javas = bytes->length > 4 && (memcmp(bytes->data, "\xfe\xed\xfe\xed", 4) == 0 ||
                                          memcmp(bytes->data, "\xce\xce\xce\xce", 4) == 0);
    return !is_javas || refuse_jks(arena, source, path, error);
}

static BIO *reader(Bytes bytes)
{
    return BIO_new_mem_buf(bytes.data, (int)bytes.length);
}

static Outcome read_pem(Bytes bytes, char *password, bool wants_key, KeyStore *store)
{
    BIO *input = reader(bytes);
    if (wants_key && !(store->key = PEM_read_bio_PrivateKey(input, NULL, NULL, password)) &&
        memmem(bytes.data, bytes.length, "ENCRYPTED", strlen("ENCRYPTED"))) {
        BIO_free(input);
        return STORE_LOCKED;
    }
    BIO_reset(input);
    for (X509 *certificate; (certificate = PEM_read_bio_X509_AUX(input, NULL, NULL, password));)
        sk_X509_push(store->certificates, certificate);
    BIO_free(input);
    return STORE_READ;
}

static Outcome read_pkcs12(PKCS12 *archive, const char *password, bool wants_key, KeyStore *store)
{
    EVP_PKEY *key = NULL;
    X509 *own = NULL;
    STACK_OF(X509) *others = NULL;
    bool opened = PKCS12_parse(archive, password, &key, &own, &others);
    PKCS12_free(archive);
    if (!opened)
        return STORE_LOCKED;
    if (own)
        sk_X509_push(store->certificates, own);
    while (sk_X509_num(others) > 0)
        sk_X509_push(store->certificates, sk_X509_shift(others));
    sk_X509_free(others);
    if (wants_key)
        store->key = key;
    else
        EVP_PKEY_free(key);
    return STORE_READ;
}

static Outcome read_der(Bytes bytes, char *password, bool wants_key, KeyStore *store)
{
#define DECODED(decode) \
    decode(NULL, &(const unsigned char *){(const unsigned char *)bytes.data}, (long)bytes.length)
    PKCS12 *archive = DECODED(d2i_PKCS12);
    if (archive)
        return read_pkcs12(archive, password, wants_key, store);
    X509 *certificate = DECODED(d2i_X509);
    if (certificate)
        sk_X509_push(store->certificates, certificate);
    if (certificate || !wants_key)
        return certificate ? STORE_READ : STORE_UNKNOWN;
    X509_SIG *encrypted = DECODED(d2i_X509_SIG);
    if (!encrypted)
        return (store->key = DECODED(d2i_AutoPrivateKey)) ? STORE_READ : STORE_UNKNOWN;
#undef DECODED
    PKCS8_PRIV_KEY_INFO *plain = PKCS8_decrypt(encrypted, password, (int)strlen(password));
    store->key = plain ? EVP_PKCS82PKEY(plain) : NULL;
    PKCS8_PRIV_KEY_INFO_free(plain);
    X509_SIG_free(encrypted);
    return store->key ? STORE_READ : STORE_LOCKED;
}

bool key_store_read(const TlsSource *source, bool wants_key, KeyStore *store, Error *error)
{
    Arena arena = {.allocator = HEAP};
    Bytes bytes;
    if (!store->certificates)
        store->certificates = sk_X509_new_null();
    bool loaded = load(&arena, source, &bytes, error);
    Outcome outcome = STORE_LOCKED;
    for (size_t i = 0; loaded && i < COUNT_OF(source->passwords) && outcome == STORE_LOCKED; i++) {
        /* Without any, OpenSSL would ask at the terminal. */
        char *password = arena_copy_text(&arena, source->passwords[i] ? source->passwords[i] : "");
        outcome = memmem(bytes.data, bytes.length, "-----BEGIN ", strlen("-----BEGIN "))
                      ? read_pem(bytes, password, wants_key, store)
                      : read_der(bytes, password, wants_key, store);
    }
    arena_free(&arena);
    const char *shown = source->path ? source->path : "the text";
    if (loaded && outcome == STORE_LOCKED)
        error_set(error, ERROR_CONFIG, "%s: cannot decrypt %s. Check %s.", source->property, shown,
                  source->password_property);
    else if (loaded && outcome == STORE_UNKNOWN)
        error_set(error, ERROR_CONFIG, "%s: %s is not PEM, DER or PKCS12.", source->property,
                  shown);
    return loaded && outcome == STORE_READ;
}

void key_store_free(KeyStore *store)
{
    EVP_PKEY_free(store->key);
    sk_X509_pop_free(store->certificates, X509_free);
}
