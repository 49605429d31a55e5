#include "default_value.h"

#include "core/avro_binary.h"
#include "core/digits.h"
#include "value_text.h"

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

static bool parse_literal(Arena *arena, const char *text, const Column *column, Cell *cell)
{
    switch (column->type) {
    case COLUMN_BOOLEAN:
    case COLUMN_BITS:
        return parse_bits(arena, text, column, cell);
    case COLUMN_BINARY:
        return bytes_from_hex(arena, text, &cell->bytes);
    case COLUMN_JSON:
    case COLUMN_POINT:
    case COLUMN_GEOMETRY:
    case COLUMN_FLOAT_VECTOR:
        return false;
    default:
        return value_text_read(column, bytes_of_text(text), cell, arena);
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
