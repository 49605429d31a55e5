/* Java counts and escapes text in UTF-16 units, so matching Debezium needs code points. */
#pragma once

#include "core/buffer.h"

/* The length of the longest start of `text` that is well-formed UTF-8. */
size_t utf8_valid_prefix(Bytes text);

static inline bool utf8_is_valid(Bytes text)
{
    return utf8_valid_prefix(text) == text.length;
}

/* Removes the first character of `text`, which is not empty, and gives its one or two UTF-16 units.
 * A malformed byte counts as U+FFFD. */
int utf8_take_units(Bytes *text, uint16_t units[2]);

void utf8_put(ByteBuffer *out, uint32_t code_point);
