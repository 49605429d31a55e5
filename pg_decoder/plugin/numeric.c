#include "numeric.h"

#include "core/digits.h"

/* A value is 16-bit words: a header, in the long form a weight, then digits in base 10000. */
enum {
    FORM_MASK = 0xc000,
    FORM_LONG_NEGATIVE = 0x4000,
    FORM_SHORT = 0x8000,
    FORM_SPECIAL = 0xc000,
    SPECIAL_INFINITY = 0xd000,
    SPECIAL_MINUS_INFINITY = 0xf000,
    LONG_SCALE_MASK = 0x3fff,
    SHORT_NEGATIVE = 0x2000,
    SHORT_SCALE_SHIFT = 7,
    SHORT_FIELD_MASK = 0x3f,
    SHORT_WEIGHT_SIGN = 0x40,
    DIGITS_PER_WORD = 4,
    TYPMOD_BIAS = 4,
};

static uint16_t word_at(Bytes stored, size_t index)
{
    uint16_t word;
    memcpy(&word, stored.data + index * sizeof word, sizeof word);
    return word;
}

Cell numeric_to_cell(Bytes stored, Arena *arena)
{
    int header = word_at(stored, 0);
    int form = header & FORM_MASK;
    if (form == FORM_SPECIAL)
        return cell_of_state(header == SPECIAL_INFINITY         ? CELL_INFINITY
                             : header == SPECIAL_MINUS_INFINITY ? CELL_MINUS_INFINITY
                                                                : CELL_NAN);

    bool is_short = form == FORM_SHORT;
    bool negative = is_short ? (header & SHORT_NEGATIVE) != 0 : form == FORM_LONG_NEGATIVE;
    int scale =
        is_short ? header >> SHORT_SCALE_SHIFT & SHORT_FIELD_MASK : header & LONG_SCALE_MASK;
    int weight = is_short ? (header & SHORT_FIELD_MASK) - (header & SHORT_WEIGHT_SIGN)
                          : (int16_t)word_at(stored, 1);

    /* The first word counts 10000^weight. Words of trailing zeros are not stored. */
    int signed_count = (weight + 1) * DIGITS_PER_WORD + scale;
    size_t count = signed_count > 0 ? (size_t)signed_count : 0;
    char *digits = arena_take(arena, count + DIGITS_PER_WORD);
    size_t index = is_short ? 1 : 2;
    for (size_t at = 0; at < count; at += DIGITS_PER_WORD, index++)
        digits_padded(digits + at, index < stored.length / 2 ? word_at(stored, index) : 0,
                      DIGITS_PER_WORD);
    return (Cell){.decimal = decimal_from_digits((Bytes){digits, count}, scale, negative)};
}

void numeric_read_typmod(int32_t typmod, Column *column)
{
    if (typmod < TYPMOD_BIAS)
        return;
    /* The scale is a signed number of 11 bits. */
    int32_t packed = typmod - TYPMOD_BIAS;
    column->precision = packed >> 16;
    column->scale = (packed & 0x3ff) - (packed & 0x400);
}
