/* Java counts and escapes text in UTF-16 units, so matching Debezium needs code points. */
#pragma once

#include "core/buffer.h"

/* The length of the longest start of `text` that is ASCII, or well-formed UTF-8. */
size_t ascii_prefix(Bytes text);
size_t utf8_valid_prefix(Bytes text);

static inline bool utf8_is_valid(Bytes text)
{
    return utf8_valid_prefix(text) == text.length;
}

/* A NUL-terminated copy, with U+FFFD for each malformed byte. */
Bytes utf8_repaired(Arena *arena, Bytes text);

/* Removes the first character of `text`, which is not empty, and gives its one or two UTF-16 units.
 * A malformed byte counts as U+FFFD. */
int utf8_take_units(Bytes *text, uint16_t units[2]);

static inline uint32_t utf16_join(uint32_t high, uint32_t low)
{
    return 0x10000 + ((high & 0x3ff) << 10 | (low & 0x3ff));
}

/* Writes up to four bytes at `out`, and returns the new end. */
char *utf8_encode(char *out, uint32_t code_point);
void utf8_put(ByteBuffer *out, uint32_t code_point);
