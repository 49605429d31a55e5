#include "core/header_writer.h"

#include "core/digits.h"
#include "core/json_writer.h"
#include "core/string_writer.h"

static void put_quoted(ByteBuffer *out, Bytes text)
{
    buffer_put_byte(out, '"');
    for (size_t i = 0; i < text.length; i++) {
        if (text.data[i] == '"' || text.data[i] == '\\')
            buffer_put_byte(out, '\\');
        buffer_put_byte(out, text.data[i]);
    }
    buffer_put_byte(out, '"');
}

/* The converter sees only a java.util.Date, so the value picks the form, not the type. */
static void put_java_date(ByteBuffer *out, int64_t millis)
{
    char *end = buffer_reserve(out, CALENDAR_TEXT_MAX);
    int64_t micros_of_day = floor_remainder(millis, MILLIS_PER_DAY) * 1000;
    bool with_date = millis >= MILLIS_PER_DAY;
    bool with_time = !with_date || micros_of_day != 0;
    if (with_date)
        end = copy_text(calendar_date_text(end, millis / MILLIS_PER_DAY), with_time ? "T" : "");
    if (with_time)
        end = copy_text(calendar_time_text(end, micros_of_day, 3), "Z");
    buffer_end_at(out, end);
}

static void write_value(const Writer *writer, ByteBuffer *out, const Schema *schema,
                        const Cell *value, Arena *scratch)
{
    if (schema->type == SCHEMA_STRING)
        put_quoted(out, value->bytes);
    else if (schema_is_named(schema, CONNECT_TYPE("Date")))
        put_java_date(out, value->integer * MILLIS_PER_DAY);
    else if (schema_is_named(schema, CONNECT_TYPE("Time")) ||
             schema_is_named(schema, CONNECT_TYPE("Timestamp")))
        put_java_date(out, value->integer);
    else if (!string_put_number(out, schema, value, scratch))
        json_write_value(writer, out, schema, value, scratch);
}

/* Text and bytes are quoted only inside a struct or a list. */
static void write_bare(const Writer *writer, ByteBuffer *out, const Schema *schema,
                       const Cell *value, Arena *scratch)
{
    if (schema->type == SCHEMA_STRING || schema->type == SCHEMA_BYTES)
        string_put_value(writer, out, schema, value, scratch);
    else
        write_value(writer, out, schema, value, scratch);
}

void header_put_bare(ByteBuffer *out, const Schema *schema, const Cell *value, Arena *scratch)
{
    Writer writer = header_writer(false);
    write_bare(&writer, out, schema, value, scratch);
}

static void open_field(ByteBuffer *out, const Schema *parent, size_t index)
{
    if (index > 0)
        buffer_put_byte(out, ',');
    put_quoted(out, bytes_of_text(parent->fields[index].name));
    buffer_put_byte(out, ':');
}

Writer header_writer(bool null_becomes_default)
{
    Writer writer = json_writer((JsonStyle){.null_becomes_default = null_becomes_default});
    writer.open_field = open_field;
    writer.write_value = write_value;
    writer.write_bare = write_bare;
    return writer;
}
