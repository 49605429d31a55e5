#pragma once

#include "core/buffer.h"

/* The value is digits × 10^-scale. The digits are ASCII with no leading zero: zero has none. */
typedef struct Decimal {
    const char *digits;
    int32_t count;
    int32_t scale;
    bool negative;
} Decimal;

Decimal decimal_from_digits(Bytes digits, int32_t scale, bool negative);
Decimal decimal_from_integer(Arena *arena, int64_t unscaled, int32_t scale);

/* Digits with an optional minus sign and point. False for anything else. */
bool decimal_parse(Arena *arena, const char *text, Decimal *decimal);

/* Unscaled bytes are big-endian two's complement of the least length, as Java's BigInteger has it.
 */
Decimal decimal_from_unscaled(Arena *arena, Bytes unscaled, int32_t scale);
Bytes decimal_to_unscaled(Arena *arena, Decimal decimal);

/* Rounds half up. `exact` tells whether the value stayed the same. */
Decimal decimal_rescale(Arena *arena, Decimal decimal, int32_t scale, bool *exact);

/* The same value at the least scale that is not negative. */
Decimal decimal_trim(Arena *arena, Decimal decimal);

/* NUL-terminated. Plain text has no exponent; Java's text is that of BigDecimal.toString(). */
Bytes decimal_plain_text(Arena *arena, Decimal decimal);
Bytes decimal_java_text(Arena *arena, Decimal decimal);

double decimal_to_double(Arena *arena, Decimal decimal);
