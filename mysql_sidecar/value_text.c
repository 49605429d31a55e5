#include "value_text.h"

#include "core/digits.h"
#include "core/utf8.h"
#include "json_text.h"
#include "stored_number.h"
#include "value.h"

#include <stdlib.h>

/* Many times as quick as strtoull(). */
static uint64_t take_digits(const char **text)
{
    uint64_t number = 0;
    for (; **text >= '0' && **text <= '9'; ++*text)
        number = number * 10 + (uint64_t)(**text - '0');
    return number;
}

static uint64_t take_digits_after(char separator, const char **text)
{
    *text += **text == separator;
    return take_digits(text);
}

static bool parse_integer(const char *text, size_t size, Cell *cell)
{
    bool negative = *text == '-';
    uint64_t magnitude = take_digits_after('-', &text);
    cell->integer = (int64_t)(negative ? -magnitude : magnitude);
    return !*text && cell->integer == sign_extend((uint64_t)cell->integer, size);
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
    text += negative;
    uint64_t total = 0;
    for (int part = 0; part < 3; part++)
        total = total * 60 + take_digits_after(':', &text) % 1000;
    text += *text == '.';
    for (int digit = 0; digit < 6; digit++)
        total = total * 10 + (*text >= '0' && *text <= '9' ? (uint64_t)(*text++ - '0') : 0);
    *micros = negative ? -(int64_t)total : (int64_t)total;
    return !*text;
}

static bool parse_wall_clock(const char *text, const Column *column, Cell *cell)
{
    WallClock clock;
    clock.date.year = (uint16_t)take_digits(&text);
    clock.date.month = (uint8_t)take_digits_after('-', &text);
    clock.date.day = (uint8_t)take_digits_after('-', &text);
    if (!parse_clock(text + (*text == ' '), &clock.micros))
        return false;
    (column->type == COLUMN_DATE ? wall_clock_to_date : wall_clock_to_instant)(clock, cell);
    return true;
}

static bool parse_real(const char *text, Cell *cell)
{
    char *end;
    cell->real = strtod(text, &end);
    return !*end;
}

size_t value_integer_size(ColumnType type)
{
    switch (type) {
    case COLUMN_INT8:
        return sizeof(int8_t);
    case COLUMN_INT16:
    case COLUMN_YEAR:
        return sizeof(int16_t);
    case COLUMN_INT32:
        return sizeof(int32_t);
    case COLUMN_INT64:
    case COLUMN_UINT64:
        return sizeof(int64_t);
    default:
        return 0;
    }
}

bool value_text_read(const Column *column, Bytes text, Cell *cell, Arena *arena)
{
    *cell = cell_of_bytes(text);
    if (value_integer_size(column->type))
        return parse_integer(text.data, value_integer_size(column->type), cell);
    switch (column->type) {
    case COLUMN_FLOAT32:
    case COLUMN_FLOAT64:
        return parse_real(text.data, cell);
    case COLUMN_DECIMAL:
        return decimal_parse(arena, text.data, &cell->decimal);
    case COLUMN_BOOLEAN:
        cell->integer = (unsigned char)*text.data;
        return text.length == 1 && cell->integer <= 1;
    case COLUMN_BITS:
        value_read_bits(NULL, text, cell, arena);
        return text.length == (size_t)(column->precision + 7) / 8;
    case COLUMN_TEXT:
    case COLUMN_ENUM:
    case COLUMN_SET:
        return utf8_is_valid(text);
    case COLUMN_JSON:
        cell->bytes = json_text_tighten(text, arena);
        return utf8_is_valid(text);
    case COLUMN_UUID:
        return parse_uuid(arena, text.data, cell);
    case COLUMN_TIME:
        return parse_clock(text.data, &cell->integer);
    case COLUMN_DATE:
    case COLUMN_TIMESTAMP:
    case COLUMN_ZONED_TIMESTAMP:
        return parse_wall_clock(text.data, column, cell);
    case COLUMN_POINT:
    case COLUMN_GEOMETRY:
        value_read_geometry(NULL, text, cell, arena);
        return true;
    default:
        return true;
    }
}
