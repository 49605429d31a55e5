#include "core/floating.h"

#include "core/bignum.h"
#include "core/digits.h"

/* A number cut to an integer, and whether the cut lost nothing. */
typedef struct Floor {
    uint64_t value;
    bool exact;
} Floor;

static int at_most(int value, int limit)
{
    return value < limit ? value : limit;
}

/* value × 2^twos × 10^tens, which the caller knows to fit in 64 bits. */
static Floor scale(uint64_t value, int twos, int tens)
{
    if (tens >= 0 && tens <= 19 && twos <= 0 && twos > -128) {
        Uint128 product = (Uint128)value * POWERS_OF_TEN[tens];
        return (Floor){(uint64_t)(product >> -twos), product >> -twos << -twos == product};
    }
    uint64_t limbs[20] = {value};
    Bignum number = {limbs, 1};
    bool exact = true;
    for (int left = twos; left > 0; left -= 63)
        bignum_multiply_add(&number, UINT64_C(1) << at_most(left, 63), 0);
    for (int left = tens; left > 0; left -= 19)
        bignum_multiply_add(&number, POWERS_OF_TEN[at_most(left, 19)], 0);
    for (int left = -twos; left > 0; left -= 63)
        exact = bignum_divide(&number, UINT64_C(1) << at_most(left, 63)) == 0 && exact;
    for (int left = -tens; left > 0; left -= 19)
        exact = bignum_divide(&number, POWERS_OF_TEN[at_most(left, 19)]) == 0 && exact;
    return (Floor){limbs[0], exact};
}

/* The shortest decimal, digits × 10^exponent, that rounds to significand × 2^twos; of several, the
 * nearest. Like Java it keeps two digits, which tells 4.9E-324 from 5E-324. */
static uint64_t shortest(uint64_t significand, int twos, bool narrow_below, int *exponent)
{
    /* Scale until the gap between neighbours spans at least ten units, or for the tiniest
     * significands until three digits show. 78913/2^18 is log10(2). */
    int tens = 1 - (twos * 78913 >> 18) + (significand < 100);
    Floor low = scale(significand * 4 - (narrow_below ? 1 : 2), twos - 2, tens);
    Floor middle = scale(significand * 8, twos - 2, tens);
    Floor high = scale(significand * 4 + 2, twos - 2, tens);

    /* A tie reads back as the neighbour with the even significand. */
    bool ends_included = significand % 2 == 0;
    uint64_t least = low.value + !(low.exact && ends_included);
    uint64_t most = high.value - (high.exact && !ends_included);
    uint64_t digits = middle.value / 2;
    uint64_t unit = 1;
    *exponent = -tens;
    for (; digits >= 100 && (least + 9) / 10 <= most / 10; ++*exponent) {
        least = (least + 9) / 10;
        most /= 10;
        digits /= 10;
        unit *= 10;
    }

    uint64_t twice_rest = middle.value - digits * unit * 2;
    digits += twice_rest > unit || (twice_rest == unit && (!middle.exact || digits % 2 != 0));
    return digits < least ? least : digits > most ? most : digits;
}

static char *lay_out(char *out, uint64_t value, int exponent)
{
    char digits[INTEGER_TEXT_MAX];
    int count = (int)(digits_of_unsigned(digits, value) - digits);
    int magnitude = count - 1 + exponent;
    while (count > 1 && digits[count - 1] == '0')
        count--;

    bool plain = magnitude >= -3 && magnitude < 7;
    int whole = plain ? magnitude + 1 : 1;
    for (int at = whole > 0 ? 0 : whole - 1; at < count || at <= whole; at++) {
        if (at == whole)
            *out++ = '.';
        *out++ = (char)(at >= 0 && at < count ? digits[at] : '0');
    }
    if (plain)
        return out;
    *out++ = 'E';
    return digits_of_signed(out, magnitude);
}

static char *text_of_bits(char *out, uint64_t bits, int fraction_bits, int exponent_bits)
{
    uint64_t fraction = bits & ((UINT64_C(1) << fraction_bits) - 1);
    int all_ones = (1 << exponent_bits) - 1;
    int biased = (int)(bits >> fraction_bits) & all_ones;
    if (biased == all_ones && fraction != 0)
        return copy_text(out, "NaN");
    if (bits >> (fraction_bits + exponent_bits))
        *out++ = '-';
    if (biased == all_ones)
        return copy_text(out, "Infinity");
    if (biased == 0 && fraction == 0)
        return copy_text(out, "0.0");

    uint64_t significand = biased ? fraction | UINT64_C(1) << fraction_bits : fraction;
    int twos = (biased ? biased : 1) - all_ones / 2 - fraction_bits;
    int exponent;
    uint64_t digits = shortest(significand, twos, fraction == 0 && biased > 1, &exponent);
    return lay_out(out, digits, exponent);
}

char *floating_text_of_double(char *out, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return text_of_bits(out, bits, 52, 11);
}

char *floating_text_of_float(char *out, float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return text_of_bits(out, bits, 23, 8);
}
