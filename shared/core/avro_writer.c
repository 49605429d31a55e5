#include "core/avro_writer.h"

#include "core/avro_binary.h"

enum { FIRST_BRANCH = 0, SECOND_BRANCH = 2 };

static void put_value_branch(ByteBuffer *out, const Schema *schema)
{
    if (schema->optional)
        buffer_put_byte(out, avro_null_comes_first(schema) ? SECOND_BRANCH : FIRST_BRANCH);
}

static void write_null(ByteBuffer *out, const Schema *schema)
{
    buffer_put_byte(out, avro_null_comes_first(schema) ? FIRST_BRANCH : SECOND_BRANCH);
}

static void put_list(const Writer *writer, ByteBuffer *out, const Schema *schema, const Cell *value,
                     Arena *scratch)
{
    const Cell *item = value->list.items;
    if (value->list.count > 0)
        avro_put_long(out, (int64_t)value->list.count);
    for (size_t i = 0; i < value->list.count; i++) {
        if (schema->keys)
            writer_put(writer, out, schema->keys, item++, scratch);
        else if (schema->type == SCHEMA_MAP)
            avro_put_bytes(out, item++->bytes);
        writer_put(writer, out, schema->items, item++, scratch);
    }
    avro_put_long(out, 0);
}

static void write_value(const Writer *writer, ByteBuffer *out, const Schema *schema,
                        const Cell *value, Arena *scratch)
{
    if (schema->type != SCHEMA_STRUCT)
        put_value_branch(out, schema);
    switch (schema->type) {
    case SCHEMA_BOOLEAN:
        buffer_put_byte(out, (char)(value->integer != 0));
        break;
    case SCHEMA_INT8:
    case SCHEMA_INT16:
    case SCHEMA_INT32:
    case SCHEMA_INT64:
        avro_put_long(out, value->integer);
        break;
    case SCHEMA_FLOAT32: {
        float narrow = (float)value->real;
        uint32_t bits;
        memcpy(&bits, &narrow, sizeof bits);
        buffer_put_little_endian(out, bits, sizeof bits);
        break;
    }
    case SCHEMA_FLOAT64: {
        uint64_t bits;
        memcpy(&bits, &value->real, sizeof bits);
        buffer_put_little_endian(out, bits, sizeof bits);
        break;
    }
    case SCHEMA_STRING:
    case SCHEMA_BYTES:
        avro_put_bytes(out, value->bytes);
        break;
    case SCHEMA_STRUCT:
        writer_put_struct(writer, out, schema, value, scratch);
        break;
    case SCHEMA_ARRAY:
    case SCHEMA_MAP:
        put_list(writer, out, schema, value, scratch);
        break;
    }
}

static void write_bare(const Writer *writer, ByteBuffer *out, const Schema *schema,
                       const Cell *value, Arena *scratch)
{
    if (avro_is_raw(schema))
        buffer_put(out, value->bytes);
    else
        write_value(writer, out, schema, value, scratch);
}

Writer avro_writer(bool null_becomes_default)
{
    return (Writer){
        .open_struct = put_value_branch,
        .write_null = write_null,
        .write_value = write_value,
        .write_bare = write_bare,
        .null_becomes_default = null_becomes_default,
    };
}
