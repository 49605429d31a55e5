#include "core/writer.h"

void writer_put(const Writer *writer, ByteBuffer *out, const Schema *schema, const Cell *value,
                Arena *scratch)
{
    if (value->state == CELL_VALUE)
        writer->write_value(writer, out, schema, value, scratch);
    else if (schema->default_value && writer->null_becomes_default)
        writer->write_value(writer, out, schema, schema->default_value, scratch);
    else
        writer->write_null(out, schema);
}

void writer_put_struct(const Writer *writer, ByteBuffer *out, const Schema *schema,
                       const Cell *value, Arena *scratch)
{
    writer->open_struct(out, schema);
    for (size_t i = 0; i < schema->field_count; i++) {
        if (writer->open_field)
            writer->open_field(out, schema, i);
        writer_put(writer, out, schema->fields[i].schema, &value->fields[i], scratch);
    }
    if (writer->close_struct)
        writer->close_struct(out);
}
