/* Numbers and bytes as text. Each function writes at `out`, adds no NUL and returns the new end. */
#pragma once

#include "core/buffer.h"

enum { INTEGER_TEXT_MAX = 20, UUID_TEXT_LENGTH = 36 };

extern const uint64_t POWERS_OF_TEN[20];

char *digits_of_unsigned(char *out, uint64_t value);
char *digits_of_signed(char *out, int64_t value);

/* The lowest `width` digits, with leading zeros. */
char *digits_padded(char *out, uint64_t value, int width);

char *digits_hex(char *out, Bytes bytes);
char *digits_uuid(char *out, const unsigned char uuid[16]);

/* Marks the bytes with a version: 4 for random ones, 3 for an MD5 hash. */
char *digits_versioned_uuid(char *out, unsigned char uuid[16], int version);

/* These two make NUL-terminated copies. The second is false for anything but pairs of hex digits.
 */
const char *bytes_to_hex(Arena *arena, Bytes bytes);
bool bytes_from_hex(Arena *arena, const char *hex, Bytes *bytes);

static inline size_t base64_length(size_t byte_count)
{
    return (byte_count + 2) / 3 * 4;
}

char *digits_base64(char *out, Bytes bytes, bool url_safe);

/* NUL-terminated. */
static inline const char *bytes_to_base64(Arena *arena, Bytes bytes)
{
    char *text = ARENA_NEW(arena, char, base64_length(bytes.length) + 1);
    digits_base64(text, bytes, false);
    return text;
}

static inline char *copy_text(char *out, const char *text)
{
    while (*text)
        *out++ = *text++;
    return out;
}
