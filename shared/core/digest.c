#include "core/digest.h"

#include <openssl/err.h>
#include <openssl/evp.h>

const Digest *digest_named(const char *name)
{
    return EVP_get_digestbyname(name);
}

Bytes digest_of(Arena *arena, const Digest *digest, Bytes bytes)
{
    unsigned length;
    unsigned char *result = arena_take(arena, EVP_MAX_MD_SIZE);
    if (digest && EVP_Digest(bytes.data, bytes.length, result, &length, digest, NULL))
        return (Bytes){(const char *)result, length};
    /* The host's TLS code reads the same queue of errors. */
    ERR_clear_error();
    return (Bytes){NULL, 0};
}
