#include "core/decimal.h"

#include "core/bignum.h"
#include "core/digits.h"

#include <stdlib.h>

enum { DIGITS_PER_LIMB = 19 };

Decimal decimal_from_digits(Bytes digits, int32_t scale, bool negative)
{
    while (digits.length > 0 && *digits.data == '0') {
        digits.data++;
        digits.length--;
    }
    return (Decimal){digits.data, (int32_t)digits.length, scale, negative && digits.length > 0};
}

Decimal decimal_from_integer(Arena *arena, int64_t unscaled, int32_t scale)
{
    char *digits = arena_take(arena, INTEGER_TEXT_MAX);
    char *end = digits_of_unsigned(digits, unscaled < 0 ? -(uint64_t)unscaled : (uint64_t)unscaled);
    return decimal_from_digits((Bytes){digits, (size_t)(end - digits)}, scale, unscaled < 0);
}

bool decimal_parse(Arena *arena, const char *text, Decimal *decimal)
{
    bool negative = *text == '-';
    const char *whole = text + negative;
    size_t whole_length = strspn(whole, "0123456789");
    const char *fraction = whole + whole_length + (whole[whole_length] == '.');
    size_t scale = strspn(fraction, "0123456789");
    char *digits = arena_take(arena, whole_length + scale);
    memcpy(digits, whole, whole_length);
    memcpy(digits + whole_length, fraction, scale);
    *decimal = decimal_from_digits((Bytes){digits, whole_length + scale}, (int32_t)scale, negative);
    return fraction[scale] == '\0' && whole_length + scale > 0;
}

Decimal decimal_from_unscaled(Arena *arena, Bytes unscaled, int32_t scale)
{
    bool negative = unscaled.length > 0 && (unscaled.data[0] & 0x80) != 0;
    size_t limb_count = unscaled.length / 8 + 1;
    Bignum magnitude = {ARENA_NEW(arena, uint64_t, limb_count), limb_count};
    for (size_t i = 0; i < unscaled.length; i++) {
        uint64_t byte = (unsigned char)unscaled.data[unscaled.length - 1 - i];
        magnitude.limbs[i / 8] |= (negative ? byte ^ 0xff : byte) << (i % 8 * 8);
    }
    if (negative)
        bignum_multiply_add(&magnitude, 1, 1);

    size_t room = (limb_count + 1) * (DIGITS_PER_LIMB + 1);
    char *end = (char *)arena_take(arena, room) + room;
    char *start = end;
    while (magnitude.count > 0) {
        start -= DIGITS_PER_LIMB;
        digits_padded(start, bignum_divide(&magnitude, POWERS_OF_TEN[DIGITS_PER_LIMB]),
                      DIGITS_PER_LIMB);
    }
    return decimal_from_digits((Bytes){start, (size_t)(end - start)}, scale, negative);
}

Bytes decimal_to_unscaled(Arena *arena, Decimal decimal)
{
    size_t limb_count = (size_t)decimal.count / DIGITS_PER_LIMB + 2;
    Bignum magnitude = {arena_take(arena, limb_count * 8), 0};
    for (int32_t at = 0; at < decimal.count;) {
        uint64_t group = 0;
        int size = 0;
        for (; size < DIGITS_PER_LIMB && at < decimal.count; size++)
            group = group * 10 + (uint64_t)(decimal.digits[at++] - '0');
        bignum_multiply_add(&magnitude, POWERS_OF_TEN[size], group);
    }

    size_t length = magnitude.count * 8 + 1;
    unsigned char *bytes = arena_take(arena, length);
    unsigned char sign = decimal.negative ? 0xff : 0;
    bool carry = decimal.negative;
    bytes[0] = sign;
    for (size_t i = 0; i < magnitude.count; i++) {
        uint64_t limb = decimal.negative ? ~magnitude.limbs[i] + carry : magnitude.limbs[i];
        carry = carry && limb == 0;
        for (size_t byte = 0; byte < 8; byte++)
            bytes[length - 1 - i * 8 - byte] = (unsigned char)(limb >> (byte * 8));
    }
    for (; length > 1 && bytes[0] == sign && (bytes[1] & 0x80) == (sign & 0x80); length--)
        bytes++;
    return (Bytes){(const char *)bytes, length};
}

static Decimal append_zeros(Arena *arena, Decimal decimal, int32_t zeros)
{
    decimal.scale += zeros;
    if (decimal.count == 0 || zeros == 0)
        return decimal;
    char *digits = arena_take(arena, (size_t)decimal.count + (size_t)zeros);
    memcpy(digits, decimal.digits, (size_t)decimal.count);
    memset(digits + decimal.count, '0', (size_t)zeros);
    decimal.digits = digits;
    decimal.count += zeros;
    return decimal;
}

Decimal decimal_rescale(Arena *arena, Decimal decimal, int32_t scale, bool *exact)
{
    *exact = true;
    if (scale >= decimal.scale)
        return append_zeros(arena, decimal, scale - decimal.scale);

    int32_t first_dropped = decimal.count - (decimal.scale - scale);
    size_t kept = first_dropped > 0 ? (size_t)first_dropped : 0;
    for (size_t i = kept; i < (size_t)decimal.count; i++)
        *exact = *exact && decimal.digits[i] == '0';
    if (first_dropped < 0 || decimal.digits[first_dropped] < '5')
        return decimal_from_digits((Bytes){decimal.digits, kept}, scale, decimal.negative);

    char *digits = arena_take(arena, kept + 1);
    digits[0] = '0';
    memcpy(digits + 1, decimal.digits, kept);
    size_t at = kept;
    for (; digits[at] == '9'; at--)
        digits[at] = '0';
    digits[at]++;
    return decimal_from_digits((Bytes){digits, kept + 1}, scale, decimal.negative);
}

Decimal decimal_trim(Arena *arena, Decimal decimal)
{
    if (decimal.count == 0)
        decimal.scale = 0;
    while (decimal.scale > 0 && decimal.digits[decimal.count - 1] == '0') {
        decimal.count--;
        decimal.scale--;
    }
    return append_zeros(arena, decimal, decimal.scale < 0 ? -decimal.scale : 0);
}

Bytes decimal_plain_text(Arena *arena, Decimal decimal)
{
    decimal = append_zeros(arena, decimal, decimal.scale < 0 ? -decimal.scale : 0);
    char *text = arena_take(arena, (size_t)decimal.count + (size_t)decimal.scale + sizeof "-0.");
    char *out = text;
    if (decimal.negative)
        *out++ = '-';
    int32_t whole = decimal.count - decimal.scale;
    for (int32_t at = whole > 0 ? 0 : whole - 1; at < decimal.count; at++) {
        if (at == whole)
            *out++ = '.';
        *out++ = (char)(at < 0 ? '0' : decimal.digits[at]);
    }
    *out = '\0';
    return (Bytes){text, (size_t)(out - text)};
}

Bytes decimal_java_text(Arena *arena, Decimal decimal)
{
    int32_t fraction_digits = decimal.count > 0 ? decimal.count - 1 : 0;
    int32_t exponent = fraction_digits - decimal.scale;
    if (decimal.scale >= 0 && exponent >= -6)
        return decimal_plain_text(arena, decimal);
    decimal.scale = fraction_digits;
    return bytes_of_text(
        arena_format(arena, "%sE%+d", decimal_plain_text(arena, decimal).data, exponent));
}

double decimal_to_double(Arena *arena, Decimal decimal)
{
    /* Both operands are exact doubles here, so the one division rounds correctly. */
    if (decimal.count <= 15 && decimal.scale >= 0 && decimal.scale <= DIGITS_PER_LIMB) {
        int64_t unscaled = 0;
        for (int32_t i = 0; i < decimal.count; i++)
            unscaled = unscaled * 10 + (decimal.digits[i] - '0');
        return (double)(decimal.negative ? -unscaled : unscaled) /
               (double)POWERS_OF_TEN[decimal.scale];
    }
    return strtod(decimal_plain_text(arena, decimal).data, NULL);
}
