#include "core/string_writer.h"

#include "core/digits.h"
#include "core/floating.h"
#include "core/json_writer.h"

#include <inttypes.h>

/* Mon Jan 06 06:18:21 UTC 2020 */
static void put_java_date(ByteBuffer *out, int64_t seconds)
{
    static const char weekdays[][4] = {"Thu", "Fri", "Sat", "Sun", "Mon", "Tue", "Wed"};
    static const char months[][4] = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                     "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};
    int64_t days = floor_divide(seconds, SECONDS_PER_DAY);
    Date date = calendar_java_date(days);
    buffer_format(out, "%s %s %02u ", weekdays[floor_remainder(days, 7)], months[date.month - 1],
                  date.day);
    buffer_end_at(
        out, calendar_time_text(buffer_reserve(out, CALENDAR_TEXT_MAX),
                                floor_remainder(seconds, SECONDS_PER_DAY) * MICROS_PER_SECOND, 0));
    buffer_format(out, " UTC %" PRId64, date.year > 0 ? date.year : 1 - date.year);
}

static void put_list(const Writer *writer, ByteBuffer *out, const Schema *schema, const Cell *value,
                     Arena *scratch)
{
    static const Schema text = {.type = SCHEMA_STRING};
    bool is_map = schema->type == SCHEMA_MAP;
    const Cell *item = value->list.items;
    buffer_put_byte(out, is_map ? '{' : '[');
    for (size_t i = 0; i < value->list.count; i++) {
        if (i > 0)
            buffer_put_text(out, ", ");
        if (is_map) {
            writer_put(writer, out, schema->keys ? schema->keys : &text, item++, scratch);
            buffer_put_byte(out, '=');
        }
        writer_put(writer, out, schema->items, item++, scratch);
    }
    buffer_put_byte(out, is_map ? '}' : ']');
}

static void put_struct(const Writer *writer, ByteBuffer *out, const Schema *schema,
                       const Cell *value, Arena *scratch)
{
    writer->open_struct(out, schema);
    size_t opened_at = out->length;
    for (size_t i = 0; i < schema->field_count; i++) {
        if (value->fields[i].state != CELL_VALUE)
            continue;
        if (out->length > opened_at)
            buffer_put_byte(out, writer->sparse_separator);
        writer->open_field(out, schema, i);
        writer_put(writer, out, schema->fields[i].schema, &value->fields[i], scratch);
    }
    writer->close_struct(out);
}

void string_put_value(const Writer *writer, ByteBuffer *out, const Schema *schema,
                      const Cell *value, Arena *scratch)
{
    if (schema->type == SCHEMA_STRING)
        buffer_put(out, value->bytes);
    else if (schema->type == SCHEMA_STRUCT)
        put_struct(writer, out, schema, value, scratch);
    else if (schema->items)
        put_list(writer, out, schema, value, scratch);
    else if (schema_is_named(schema, CONNECT_TYPE("Date")))
        put_java_date(out, value->integer * SECONDS_PER_DAY);
    else if (schema_is_named(schema, CONNECT_TYPE("Time")) ||
             schema_is_named(schema, CONNECT_TYPE("Timestamp")))
        put_java_date(out, floor_divide(value->integer, 1000));
    /* Java would print the address or the length of the bytes, and lose them. */
    else if (schema->type == SCHEMA_BYTES && !schema_is_named(schema, CONNECT_TYPE("Decimal")))
        buffer_end_at(out, digits_base64(buffer_reserve(out, base64_length(value->bytes.length)),
                                         value->bytes, false));
    else if (!string_put_number(out, schema, value, scratch))
        json_write_value(writer, out, schema, value, scratch);
}

bool string_put_number(ByteBuffer *out, const Schema *schema, const Cell *value, Arena *scratch)
{
    if (schema->type == SCHEMA_FLOAT32)
        buffer_end_at(out, floating_text_of_float(buffer_reserve(out, FLOATING_TEXT_MAX),
                                                  (float)value->real));
    else if (schema->type == SCHEMA_FLOAT64)
        buffer_end_at(out,
                      floating_text_of_double(buffer_reserve(out, FLOATING_TEXT_MAX), value->real));
    else if (schema_is_named(schema, CONNECT_TYPE("Decimal")))
        buffer_put(out, decimal_java_text(scratch, schema_read_decimal(scratch, schema, value)));
    else
        return false;
    return true;
}

static void open_struct(ByteBuffer *out, const Schema *schema)
{
    (void)schema;
    buffer_put_text(out, "Struct{");
}

static void open_field(ByteBuffer *out, const Schema *parent, size_t index)
{
    buffer_put_text(out, parent->fields[index].name);
    buffer_put_byte(out, '=');
}

Writer string_writer(void)
{
    Writer writer = json_writer((JsonStyle){0});
    writer.open_struct = open_struct;
    writer.open_field = open_field;
    writer.write_value = writer.write_bare = string_put_value;
    writer.sparse_separator = ',';
    return writer;
}
