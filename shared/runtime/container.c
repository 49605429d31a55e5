#include "runtime/container.h"

#include "core/avro_binary.h"

#include <sys/random.h>

enum { FIRST_BRANCH = 0, SECOND_BRANCH = 2 };

Bytes container_schema(const RouteSide *value)
{
    return value->is_bare ? bytes_of_text("[\"null\",\"bytes\"]") : value->schema;
}

static bool starts_with(Bytes text, const char *prefix)
{
    return text.length >= strlen(prefix) && memcmp(text.data, prefix, strlen(prefix)) == 0;
}

/* avro_put_schema() writes no spaces, and the type first. */
DatumForm container_form(const RouteSide *value)
{
    Bytes schema = container_schema(value);
    return (DatumForm){
        .has_branch = value->is_bare,
        .has_length = value->is_bare || starts_with(schema, "\"bytes\"") ||
                      starts_with(schema, "{\"type\":\"bytes\""),
        .has_null = starts_with(schema, "["),
        .null_branch = starts_with(schema, "[\"null\"") ? FIRST_BRANCH : SECOND_BRANCH,
    };
}

SyncMarker container_new_marker(void)
{
    SyncMarker marker = {{0}};
    (void)!getrandom(marker.bytes, sizeof marker.bytes, 0);
    return marker;
}

void container_put_header(ByteBuffer *out, const char *topic, Bytes schema,
                          const SyncMarker *marker)
{
    const struct {
        const char *name;
        Bytes value;
    } metadata[] = {{CONTAINER_FORMAT, bytes_of_text(CONTAINER_FORMAT_VERSION)},
                    {CONTAINER_TOPIC, bytes_of_text(topic)},
                    {CONTAINER_CODEC, bytes_of_text("null")},
                    {CONTAINER_SCHEMA, schema}};
    buffer_put_text(out, CONTAINER_MAGIC);
    avro_put_long(out, COUNT_OF(metadata));
    for (size_t i = 0; i < COUNT_OF(metadata); i++) {
        avro_put_bytes(out, bytes_of_text(metadata[i].name));
        avro_put_bytes(out, metadata[i].value);
    }
    avro_put_long(out, 0);
    buffer_put(out, (Bytes){marker->bytes, sizeof marker->bytes});
}

void container_put_datum(ByteBuffer *out, DatumForm form, Bytes value)
{
    if (!value.data) {
        buffer_put_byte(out, form.null_branch);
        return;
    }
    if (form.has_branch)
        buffer_put_byte(out, SECOND_BRANCH);
    if (form.has_length)
        avro_put_long(out, (int64_t)value.length);
    buffer_put(out, value);
}

void container_put_block_head(ByteBuffer *out, int64_t count, size_t size)
{
    avro_put_long(out, count);
    avro_put_long(out, (int64_t)size);
}
