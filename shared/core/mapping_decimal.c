#include "core/mapping_kinds.h"

#include "core/digits.h"

#include <math.h>

static const char NOT_FINITE[] =
    "a precise decimal cannot carry NaN or an infinity. Set decimal.handling.mode=string or double";

static bool has_fixed_scale(const Column *column)
{
    return column->type == COLUMN_MONEY || column->precision > 0;
}

static const char *as_unscaled(const Mapping *mapping, const Cell *cell, Cell *value,
                               Arena *scratch)
{
    if (cell->state != CELL_VALUE)
        return NOT_FINITE;
    bool exact;
    Decimal decimal = decimal_rescale(scratch, cell->decimal, mapping->scale, &exact);
    if (!exact && !mapping->may_round)
        return "it has more digits after the point than its schema. Set money.fraction.digits to "
               "the currency's, or decimal.handling.mode=string";
    *value = cell_of_bytes(decimal_to_unscaled(scratch, decimal));
    return NULL;
}

static const char *as_variable_scale(const Mapping *mapping, const Cell *cell, Cell *value,
                                     Arena *scratch)
{
    (void)mapping;
    if (cell->state != CELL_VALUE)
        return NOT_FINITE;
    Decimal decimal = decimal_trim(scratch, cell->decimal);
    Cell *fields = arena_take(scratch, 2 * sizeof *fields);
    fields[0] = cell_of_integer(decimal.scale);
    fields[1] = cell_of_bytes(decimal_to_unscaled(scratch, decimal));
    *value = (Cell){.fields = fields};
    return NULL;
}

/* Stored values already have the column's scale. Defaults and fillers may not. */
static Decimal at_column_scale(const Mapping *mapping, Decimal decimal, Arena *scratch)
{
    bool exact;
    return mapping->column->precision > 0
               ? decimal_rescale(scratch, decimal, mapping->column->scale, &exact)
               : decimal;
}

static const char *as_double(const Mapping *mapping, const Cell *cell, Cell *value, Arena *scratch)
{
    static const double special[] = {
        [CELL_NAN] = NAN, [CELL_INFINITY] = INFINITY, [CELL_MINUS_INFINITY] = -INFINITY};
    if (cell->state != CELL_VALUE) {
        *value = (Cell){.real = special[cell->state]};
        return NULL;
    }
    *value = (Cell){
        .real = decimal_to_double(scratch, at_column_scale(mapping, cell->decimal, scratch))};
    return isinf(value->real)
               ? "it is too large for a double. Set decimal.handling.mode=precise or string"
               : NULL;
}

static const char *as_string(const Mapping *mapping, const Cell *cell, Cell *value, Arena *scratch)
{
    static const char *const special[] = {[CELL_NAN] = "NAN",
                                          [CELL_INFINITY] = "POSITIVE_INFINITY",
                                          [CELL_MINUS_INFINITY] = "NEGATIVE_INFINITY"};
    if (cell->state == CELL_VALUE)
        *value = cell_of_bytes(
            decimal_plain_text(scratch, at_column_scale(mapping, cell->decimal, scratch)));
    else
        *value = cell_of_text(special[cell->state]);
    return NULL;
}

static void map_variable_scale(Arena *arena, Mapping *mapping)
{
    mapping->schema =
        schema_new_named(arena, SCHEMA_STRUCT, DEBEZIUM_DATA_TYPE("VariableScaleDecimal"));
    mapping->schema->doc = "Variable scaled decimal";
    schema_add_field(arena, mapping->schema, "scale", schema_new(arena, SCHEMA_INT32));
    schema_add_field(arena, mapping->schema, "value", schema_new(arena, SCHEMA_BYTES));
    mapping->convert = as_variable_scale;
}

static Schema *decimal_schema(Arena *arena, int32_t scale, int32_t precision)
{
    Schema *schema = schema_new_named(arena, SCHEMA_BYTES, CONNECT_TYPE("Decimal"));
    schema_add_parameter(arena, schema, "scale", arena_format(arena, "%d", scale));
    if (precision > 0)
        schema_add_parameter(arena, schema, DECIMAL_PRECISION_PARAMETER,
                             arena_format(arena, "%d", precision));
    return schema;
}

static void map_fixed_scale(Arena *arena, Mapping *mapping)
{
    const Options *options = mapping->options;
    const Column *column = mapping->column;
    bool is_money = column->type == COLUMN_MONEY;
    /* Avro readers refuse a negative scale, so such a column counts its trailing zeros as digits.
     */
    int32_t zeros = column->scale < 0 ? -column->scale : 0;
    mapping->scale = is_money ? (int32_t)options->money_fraction_digits : column->scale + zeros;
    mapping->may_round = is_money && options_is_given(options, &options->money_fraction_digits);
    mapping->convert = as_unscaled;
    int32_t precision = is_money ? 0 : column->precision + zeros;
    /* They also refuse a scale above the precision, so the leading zeros count too. */
    if (!is_money && precision < mapping->scale && options->defaults != DEFAULTS_DEBEZIUM)
        precision = mapping->scale;
    mapping->schema = decimal_schema(arena, mapping->scale, precision);
}

void map_decimal(Arena *arena, Mapping *mapping)
{
    switch (mapping->options->decimal_mode) {
    case DECIMAL_PRECISE:
        (has_fixed_scale(mapping->column) ? map_fixed_scale : map_variable_scale)(arena, mapping);
        break;
    case DECIMAL_DOUBLE:
        mapping->schema = schema_new(arena, SCHEMA_FLOAT64);
        mapping->convert = as_double;
        break;
    case DECIMAL_STRING:
        mapping->schema = schema_new(arena, SCHEMA_STRING);
        mapping->convert = as_string;
        break;
    }
}

static const char *unsigned_as_decimal(const Mapping *mapping, const Cell *cell, Cell *value,
                                       Arena *scratch)
{
    (void)mapping;
    char digits[INTEGER_TEXT_MAX];
    Bytes text = cell_of_span(digits, digits_of_unsigned(digits, (uint64_t)cell->integer)).bytes;
    *value = cell_of_bytes(decimal_to_unscaled(scratch, decimal_from_digits(text, 0, false)));
    return NULL;
}

static const char *unsigned_as_long(const Mapping *mapping, const Cell *cell, Cell *value,
                                    Arena *scratch)
{
    (void)mapping;
    (void)scratch;
    *value = cell_of_integer(cell->integer);
    return cell->integer >= 0 ? NULL
                              : "it is too large for a signed 64-bit integer. Set "
                                "bigint.unsigned.handling.mode=precise";
}

void map_unsigned(Arena *arena, Mapping *mapping)
{
    if (mapping->options->unsigned_mode == UNSIGNED_PRECISE) {
        mapping->schema = decimal_schema(arena, 0, INTEGER_TEXT_MAX);
        mapping->convert = unsigned_as_decimal;
        return;
    }
    /* Where failures may pass, a large value turns negative as in Debezium, and keeps its bits. */
    mapping->schema = schema_new(arena, SCHEMA_INT64);
    mapping->convert =
        mapping->options->converting_failure_mode == FAILURE_FAIL ? unsigned_as_long : NULL;
}
