#include "runtime/avro_bounds.h"

#include "core/avro_binary.h"

static bool take_fixed(Bytes *in, size_t size)
{
    if (size > in->length)
        return false;
    *in = (Bytes){in->data + size, in->length - size};
    return true;
}

static bool take_list(Bytes *in, avro_schema_t item, bool has_keys)
{
    for (int64_t count; avro_take_long(in, &count) && count >= 0;) {
        if (count == 0)
            return true;
        for (Bytes key; count > 0; count--) {
            /* A few bytes could count any number of items that take none. */
            size_t before = in->length;
            if ((has_keys && !avro_take_bytes(in, &key)) || !avro_take_datum(in, item) ||
                in->length == before)
                return false;
        }
    }
    return false;
}

bool avro_take_datum(Bytes *in, avro_schema_t schema)
{
    int64_t number;
    switch (avro_typeof(schema)) {
    case AVRO_NULL:
        return true;
    case AVRO_BOOLEAN:
        return take_fixed(in, 1);
    case AVRO_FLOAT:
        return take_fixed(in, sizeof(float));
    case AVRO_DOUBLE:
        return take_fixed(in, sizeof(double));
    case AVRO_INT32:
    case AVRO_INT64:
        return avro_take_long(in, &number);
    case AVRO_STRING:
    case AVRO_BYTES:
        return avro_take_bytes(in, &(Bytes){0});
    case AVRO_ARRAY:
        return take_list(in, avro_schema_array_items(schema), false);
    case AVRO_MAP:
        return take_list(in, avro_schema_map_values(schema), true);
    case AVRO_UNION:
        return avro_take_long(in, &number) && (uint64_t)number < avro_schema_union_size(schema) &&
               avro_take_datum(in, avro_schema_union_branch(schema, (int)number));
    case AVRO_RECORD:
        for (size_t i = 0; i < avro_schema_record_size(schema); i++)
            if (!avro_take_datum(in, avro_schema_record_field_get_by_index(schema, (int)i)))
                return false;
        return true;
    default:
        return false;
    }
}
