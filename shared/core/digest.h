/* Message digests, by the names that Java gives them. */
#pragma once

#include "core/buffer.h"

typedef struct evp_md_st Digest;

/* NULL if OpenSSL has none of that name. */
const Digest *digest_named(const char *name);

/* Missing bytes if OpenSSL refuses, as it does with MD5 in FIPS mode. */
Bytes digest_of(Arena *arena, const Digest *digest, Bytes bytes);
