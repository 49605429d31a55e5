#include "runtime/readable_writer.h"

#include "core/digits.h"
#include "core/json_writer.h"
#include "core/temporal_types.h"

static char *temporal_text(char *out, const TemporalType *type, int64_t value)
{
    if (type->column_type == COLUMN_DATE) {
        if (value == DATE_INFINITY || value == DATE_MINUS_INFINITY)
            return copy_text(out, value == DATE_INFINITY ? "infinity" : "-infinity");
        return calendar_date_text(out, value);
    }
    int64_t per_second = type->per_second;
    Instant instant = {
        floor_divide(value, per_second),
        (int32_t)(floor_remainder(value, per_second) * MICROS_PER_SECOND / per_second)};
    if (type->column_type != COLUMN_TIMESTAMP)
        return calendar_time_text(out,
                                  per_second == MICROS_PER_SECOND
                                      ? value
                                      : instant.seconds * MICROS_PER_SECOND + instant.micros,
                                  FRACTION_TRIMMED);
    if (value == timestamp_infinity(CELL_INFINITY, per_second) ||
        value == timestamp_infinity(CELL_MINUS_INFINITY, per_second))
        return copy_text(out, value > 0 ? "infinity" : "-infinity");
    return calendar_instant_text(out, instant, ' ', FRACTION_TRIMMED);
}

static bool is_variable_scale_decimal(const Schema *schema, const Cell *value)
{
    return schema_is_named(schema, DEBEZIUM_DATA_TYPE("VariableScaleDecimal")) &&
           schema->field_count == 2 && schema->fields[1].schema->type == SCHEMA_BYTES &&
           value->fields[1].state == CELL_VALUE;
}

static void write_value(const Writer *writer, ByteBuffer *out, const Schema *schema,
                        const Cell *value, Arena *scratch)
{
    const TemporalType *temporal = schema->type == SCHEMA_STRING ? NULL : temporal_type_of(schema);
    if (temporal) {
        char text[CALENDAR_TEXT_MAX];
        json_put_string(out,
                        cell_of_span(text, temporal_text(text, temporal, value->integer)).bytes);
    } else if (schema->type == SCHEMA_BYTES && schema_is_named(schema, CONNECT_TYPE("Decimal"))) {
        buffer_put(out, decimal_plain_text(scratch, schema_read_decimal(scratch, schema, value)));
    } else if (is_variable_scale_decimal(schema, value)) {
        buffer_put(out, decimal_plain_text(
                            scratch, decimal_from_unscaled(scratch, value->fields[1].bytes,
                                                           (int16_t)value->fields[0].integer)));
    } else {
        json_write_value(writer, out, schema, value, scratch);
    }
}

Writer readable_writer(void)
{
    Writer writer = json_writer((JsonStyle){0});
    writer.write_value = write_value;
    return writer;
}
