#include "default_value.h"

#include "core/avro_binary.h"
#include "core/digits.h"
#include "stored_number.h"

#include <stdlib.h>

static bool parse_bits(Arena *arena, const char *text, const Column *column, Cell *cell)
{
    char *end;
    uint64_t bits = strtoull(text, &end, 2);
    size_t size = (size_t)(column->precision + 7) / 8;
    char *bytes = arena_take(arena, sizeof bits);
    store_little_endian(bytes, bits, sizeof bits);
    *cell = column->type == COLUMN_BOOLEAN ? cell_of_integer(bits != 0)
                                           : cell_of_bytes((Bytes){bytes, size});
    return !*end && size <= sizeof bits;
}

static bool parse_uuid(Arena *arena, const char *text, Cell *cell)
{
    char *digits = arena_copy_text(arena, text);
    char *end = digits;
    for (; *text; text++)
        if (*text != '-')
            *end++ = *text;
    *end = '\0';
    return bytes_from_hex(arena, digits, &cell->bytes) && cell->bytes.length == 16;
}

/* [-]h:mm:ss[.ffffff] */
static bool parse_clock(const char *text, int64_t *micros)
{
    bool negative = *text == '-';
    char *end = (char *)text + negative;
    uint64_t total = 0;
    for (int part = 0; part < 3; part++)
        total = total * 60 + strtoul(end + (*end == ':'), &end, 10) % 1000;
    for (int digit = 0; digit < 6; digit++) {
        end += *end == '.';
        total = total * 10 + (*end >= '0' && *end <= '9' ? (uint64_t)(*end++ - '0') : 0);
    }
    *micros = negative ? -(int64_t)total : (int64_t)total;
    return !*end;
}

static bool parse_wall_clock(const char *text, const Column *column, Cell *cell)
{
    WallClock clock;
    char *end;
    clock.date.year = (uint16_t)strtoul(text, &end, 10);
    clock.date.month = (uint8_t)strtoul(end + (*end == '-'), &end, 10);
    clock.date.day = (uint8_t)strtoul(end + (*end == '-'), &end, 10);
    if (!parse_clock(end, &clock.micros))
        return false;
    (column->type == COLUMN_DATE ? wall_clock_to_date : wall_clock_to_instant)(clock, cell);
    return true;
}

static bool parse_literal(Arena *arena, const char *text, const Column *column, Cell *cell)
{
    char *end;
    switch (column->type) {
    case COLUMN_INT8:
    case COLUMN_INT16:
    case COLUMN_INT32:
    case COLUMN_INT64:
    case COLUMN_UINT64:
    case COLUMN_YEAR:
        /* It wraps a negative number to the same bits. */
        cell->integer = (int64_t)strtoull(text, &end, 10);
        return !*end;
    case COLUMN_FLOAT32:
    case COLUMN_FLOAT64:
        cell->real = strtod(text, &end);
        return !*end;
    case COLUMN_DECIMAL:
        return decimal_parse(arena, text, &cell->decimal);
    case COLUMN_BOOLEAN:
    case COLUMN_BITS:
        return parse_bits(arena, text, column, cell);
    case COLUMN_TEXT:
    case COLUMN_ENUM:
    case COLUMN_SET:
        cell->bytes = bytes_of_text(text);
        return true;
    case COLUMN_BINARY:
        return bytes_from_hex(arena, text, &cell->bytes);
    case COLUMN_UUID:
        return parse_uuid(arena, text, cell);
    case COLUMN_TIME:
        return parse_clock(text, &cell->integer);
    case COLUMN_DATE:
    case COLUMN_TIMESTAMP:
    case COLUMN_ZONED_TIMESTAMP:
        return parse_wall_clock(text, column, cell);
    default:
        return false;
    }
}

void default_value_describe(Arena *arena, const DescribedColumn *described, Column *column)
{
    if (described->default_text &&
        parse_literal(arena, described->default_text, column, &column->default_value)) {
        column->default_kind = DEFAULT_LITERAL;
    } else if (described->defaults_to_now && column->type == COLUMN_TIMESTAMP) {
        column->default_kind = DEFAULT_COMPUTED;
    } else if (described->defaults_to_now && column->type == COLUMN_ZONED_TIMESTAMP) {
        /* For TIMESTAMP, Debezium's stand-in is the zero date. */
        column->default_kind = DEFAULT_LITERAL;
        column->default_value = cell_of_state(CELL_ZERO_DATE);
    }
}
