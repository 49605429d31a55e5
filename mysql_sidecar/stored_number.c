#include "stored_number.h"

#include "core/digits.h"
#include "cursor.h"

enum { GROUP_DIGITS = 9, GROUP_SIZE = 4, PRECISION_MAX = 81, STORED_SIZE_MAX = 48 };

static const uint8_t SIZE_OF_DIGITS[GROUP_DIGITS + 1] = {0, 1, 1, 2, 2, 3, 3, 4, 4, 4};

static uint32_t part_size(int32_t digits)
{
    return (uint32_t)(digits / GROUP_DIGITS * GROUP_SIZE + SIZE_OF_DIGITS[digits % GROUP_DIGITS]);
}

uint32_t stored_decimal_size(int32_t precision, int32_t scale)
{
    return scale <= precision && precision <= PRECISION_MAX
               ? part_size(precision - scale) + part_size(scale)
               : 0;
}

/* Groups of nine digits run out from the point, so only the outermost ones are short. The first bit
 * is flipped, and all bits of a negative value are. */
bool stored_decimal_read(Bytes stored, int32_t precision, int32_t scale, Decimal *decimal,
                         Arena *arena)
{
    bool negative = !(stored.data[0] & 0x80);
    unsigned char plain[STORED_SIZE_MAX];
    for (size_t i = 0; i < stored.length; i++)
        plain[i] = (unsigned char)(stored.data[i] ^ (negative ? 0xff : 0) ^ (i == 0 ? 0x80 : 0));

    Cursor groups = cursor_on((Bytes){(const char *)plain, stored.length});
    char *digits = arena_take(arena, (size_t)precision);
    int32_t first_width = (precision - scale) % GROUP_DIGITS;
    for (int32_t at = 0, width; at < precision; at += width) {
        width = at == 0 && first_width          ? first_width
                : precision - at < GROUP_DIGITS ? precision - at
                                                : GROUP_DIGITS;
        uint64_t group = bytes_big_endian(cursor_take(&groups, SIZE_OF_DIGITS[width]));
        if (group >= POWERS_OF_TEN[width])
            return false;
        digits_padded(digits + at, group, width);
    }
    *decimal = decimal_from_digits((Bytes){digits, (size_t)precision}, scale, negative);
    return true;
}

static int64_t clock_micros(uint64_t packed, uint64_t hour_mask)
{
    uint64_t clock = packed >> 24;
    uint64_t seconds = (clock >> 12 & hour_mask) * 3600 + (clock >> 6 & 63) * 60 + (clock & 63);
    return (int64_t)(seconds * MICROS_PER_SECOND + (packed & 0xffffff));
}

WallClock stored_datetime_unpack(int64_t packed)
{
    uint32_t date = (uint32_t)((uint64_t)packed >> (24 + 17));
    return (WallClock){{(date >> 5) / 13, (date >> 5) % 13, date & 31},
                       clock_micros((uint64_t)packed, 31)};
}

int64_t stored_time_unpack(int64_t packed)
{
    return packed < 0 ? -clock_micros(-(uint64_t)packed, 1023)
                      : clock_micros((uint64_t)packed, 1023);
}

void wall_clock_to_date(WallClock clock, Cell *cell)
{
    Date date = clock.date;
    if (date.month == 0 || date.day == 0) {
        *cell = (Cell){CELL_ZERO_DATE, .wall_clock = clock};
        return;
    }
    *cell = cell_of_integer(calendar_days(date));
    if (date.month > 12 || (date.day > 28 && calendar_date(cell->integer).day != date.day))
        *cell = (Cell){CELL_UNREADABLE,
                       .reason = "it is a day that its month does not have. Set "
                                 "event.converting.failure.handling.mode=warn to send NULL"};
}

void wall_clock_to_instant(WallClock clock, Cell *cell)
{
    wall_clock_to_date(clock, cell);
    if (cell->state == CELL_VALUE)
        cell->instant = instant_from_micros(cell->integer * MICROS_PER_DAY + clock.micros);
}
