#include "runtime/line_writer.h"

#include "core/json_writer.h"
#include "core/lines.h"
#include "runtime/avro_reader.h"
#include "runtime/readable_writer.h"
#include "runtime/system.h"

#include <stdlib.h>

typedef struct LineSide {
    Encoding encoding;
    bool is_bare;
    AvroReader *reader; /* NULL without a schema */
} LineSide;

struct LineRoute {
    Bytes topic;
    LineSide key;
    LineSide value;
};

LineWriter line_writer_new(bool is_readable)
{
    return (LineWriter){
        .is_readable = is_readable,
        .writer = is_readable ? readable_writer() : json_writer((JsonStyle){0}),
        .scratch.allocator = HEAP,
        .key.allocator = HEAP,
        .value.allocator = HEAP,
    };
}

void line_writer_free(LineWriter *lines)
{
    arena_free(&lines->scratch);
    buffer_free(&lines->key);
    buffer_free(&lines->value);
}

void line_route_delete(LineRoute *route)
{
    avro_reader_delete(route->key.reader);
    avro_reader_delete(route->value.reader);
    free((void *)route->topic.data);
    free(route);
}

static bool open_side(LineWriter *lines, const RouteSide *side, LineSide *opened, Error *error)
{
    opened->encoding = side->encoding;
    opened->is_bare = side->is_bare;
    if (side->encoding == ENCODING_JSON && lines->is_readable && !lines->has_met_json) {
        lines->has_met_json = true;
        log_line(
            "Records in JSON are shown as they are: only Avro says what is a decimal or a date.");
    }
    return !side->schema.data || (opened->reader = avro_reader_new(side->schema, error));
}

LineRoute *line_route_new(LineWriter *lines, const Route *route, Error *error)
{
    LineRoute *opened = heap_zeroed(sizeof *opened);
    opened->topic = (Bytes){heap_text(route->topic), route->topic.length};
    if (open_side(lines, &route->key, &opened->key, error) &&
        open_side(lines, &route->value, &opened->value, error))
        return opened;
    line_route_delete(opened);
    return NULL;
}

bool line_route_take_value(const LineRoute *route, Bytes *datums, Bytes *value)
{
    return avro_reader_take(route->value.reader, datums, value);
}

static bool to_json(LineWriter *lines, const LineSide *side, ByteBuffer *json, Bytes *datum,
                    Error *error)
{
    if (!datum->data || (!side->reader && side->encoding != ENCODING_STRING))
        return true;
    Cell value;
    buffer_clear(json);
    if (side->is_bare)
        json_write_value(NULL, json, &(Schema){.type = SCHEMA_BYTES}, &(Cell){.bytes = *datum},
                         NULL);
    else if (!side->reader)
        json_put_string(json, *datum);
    else if (avro_reader_decode(side->reader, *datum, &lines->scratch, &value, error))
        writer_put(&lines->writer, json, avro_reader_schema(side->reader), &value, &lines->scratch);
    else
        return false;
    *datum = buffer_contents(json);
    return true;
}

bool line_writer_put(LineWriter *lines, const LineRoute *route, const Record *record,
                     ByteBuffer *out, Error *error)
{
    Record as_json = *record;
    arena_reset(&lines->scratch);
    if (!to_json(lines, &route->key, &lines->key, &as_json.key, error) ||
        !to_json(lines, &route->value, &lines->value, &as_json.value, error))
        return false;
    line_put(out, route->topic, &as_json);
    return true;
}
