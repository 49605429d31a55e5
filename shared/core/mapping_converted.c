/* The columns that one of the `converters` has chosen. No *.mode option applies to them. */
#include "core/mapping_kinds.h"

static const char *as_boolean(const Mapping *mapping, const Cell *cell, Cell *value, Arena *scratch)
{
    (void)scratch;
    const Column *column = mapping->column;
    bool counts_negatives =
        column->conversion == CONVERSION_BOOLEAN || column->type == COLUMN_UINT64;
    *value = cell_of_integer(counts_negatives ? cell->integer != 0 : cell->integer > 0);
    return NULL;
}

static const char *integer_as_real(const Mapping *mapping, const Cell *cell, Cell *value,
                                   Arena *scratch)
{
    (void)scratch;
    *value = cell_of_real(mapping->column->type == COLUMN_UINT64 ? (double)(uint64_t)cell->integer
                                                                 : (double)cell->integer);
    return NULL;
}

void map_converted(Arena *arena, Mapping *mapping)
{
    const Column *column = mapping->column;
    Options *options = (Options *)arena_copy(arena, mapping->options, sizeof *options);
    options->decimal_mode = DECIMAL_DOUBLE;
    options->time_mode = TIME_ADAPTIVE;
    options->adjust_years = false;
    mapping->options = options;
    switch (column->conversion) {
    case CONVERSION_BOOLEAN:
    case CONVERSION_ZERO_OR_ONE:
        mapping->schema = schema_new(
            arena, column->conversion == CONVERSION_BOOLEAN ? SCHEMA_BOOLEAN : SCHEMA_INT16);
        mapping->convert = as_boolean;
        break;
    case CONVERSION_DOUBLE:
    case CONVERSION_FLOAT:
        if (column->type == COLUMN_DECIMAL)
            map_decimal(arena, mapping);
        else if (column->type <= COLUMN_UINT64)
            mapping->convert = integer_as_real;
        mapping->schema = schema_new(
            arena, column->conversion == CONVERSION_DOUBLE ? SCHEMA_FLOAT64 : SCHEMA_FLOAT32);
        break;
    case CONVERSION_STRING:
        mapping->schema = schema_new(arena, SCHEMA_STRING);
        schema_add_parameter(arena, mapping->schema, "__debezium.source.column.character_set",
                             column->declared.charset);
        break;
    default:
        map_temporal(arena, mapping);
    }
}
