#include "runtime/printer.h"

#include "core/json_writer.h"
#include "core/lines.h"
#include "runtime/avro_reader.h"
#include "runtime/readable_writer.h"
#include "runtime/system.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum { FLUSH_SIZE = 64 * 1024 };

typedef struct PrintedSide {
    Encoding encoding;
    bool is_bare;
    AvroReader *reader; /* NULL without a schema */
} PrintedSide;

typedef struct PrintedRoute {
    Bytes topic;
    PrintedSide key;
    PrintedSide value;
} PrintedRoute;

static void close_route(void *opened)
{
    PrintedRoute *route = opened;
    avro_reader_delete(route->key.reader);
    avro_reader_delete(route->value.reader);
    free((void *)route->topic.data);
    free(route);
}

static bool open_side(Printer *printer, const RouteSide *side, PrintedSide *opened, Error *error)
{
    opened->encoding = side->encoding;
    opened->is_bare = side->is_bare;
    if (side->encoding == ENCODING_JSON && printer->style == PRINT_READABLE &&
        !printer->has_met_json) {
        printer->has_met_json = true;
        log_line(
            "Records in JSON are shown as they are: only Avro says what is a decimal or a date.");
    }
    return !side->schema.data || (opened->reader = avro_reader_new(side->schema, error));
}

static void *open_route(void *context, const Route *route, Error *error)
{
    PrintedRoute *opened = heap_zeroed(sizeof *opened);
    opened->topic = (Bytes){heap_text(route->topic), route->topic.length};
    if (open_side(context, &route->key, &opened->key, error) &&
        open_side(context, &route->value, &opened->value, error))
        return opened;
    close_route(opened);
    return NULL;
}

static bool to_json(Printer *printer, const PrintedSide *side, ByteBuffer *json, Bytes *datum,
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
    else if (avro_reader_decode(side->reader, *datum, &printer->scratch, &value, error))
        writer_put(&printer->writer, json, avro_reader_schema(side->reader), &value,
                   &printer->scratch);
    else
        return false;
    *datum = buffer_contents(json);
    return true;
}

static bool take_record(void *context, void *opened, const Record *record, Error *error)
{
    Printer *printer = context;
    const PrintedRoute *route = opened;
    Record as_json = *record;
    arena_reset(&printer->scratch);
    if (!to_json(printer, &route->key, &printer->key, &as_json.key, error) ||
        !to_json(printer, &route->value, &printer->value, &as_json.value, error))
        return false;
    line_put(&printer->pending, route->topic, &as_json);
    return true;
}

void printer_init(Printer *printer, PrintStyle style)
{
    static const FrameHandler handler = {open_route, close_route, take_record};
    *printer = (Printer){
        .style = style,
        .walker = {.handler = style == PRINT_FRAMES ? NULL : &handler, .context = printer},
        .writer = style == PRINT_READABLE ? readable_writer() : json_writer((JsonStyle){0}),
        .scratch.allocator = HEAP,
        .key.allocator = HEAP,
        .value.allocator = HEAP,
        .pending.allocator = HEAP,
    };
}

void printer_free(Printer *printer)
{
    frame_walker_free(&printer->walker);
    arena_free(&printer->scratch);
    buffer_free(&printer->key);
    buffer_free(&printer->value);
    buffer_free(&printer->pending);
}

static bool write_out(Printer *printer, Bytes bytes, Error *error)
{
    /* After a failed write, what follows it must never count as written. */
    if (!printer->write_errno && !write_fully(STDOUT_FILENO, bytes))
        printer->write_errno = errno;
    return !printer->write_errno ||
           FAIL(error, ERROR_TRANSIENT, "Cannot write to standard output: %s.",
                strerror(printer->write_errno));
}

bool printer_flush(Printer *printer, Error *error)
{
    bool written = write_out(printer, buffer_contents(&printer->pending), error);
    buffer_clear(&printer->pending);
    return written;
}

bool printer_put(Printer *printer, Bytes message, Error *error)
{
    if (!frame_walker_walk(&printer->walker, message, error))
        return false;
    if (printer->style == PRINT_FRAMES && message.length >= FLUSH_SIZE)
        return printer_flush(printer, error) && write_out(printer, message, error);
    if (printer->style == PRINT_FRAMES)
        buffer_put(&printer->pending, message);
    return printer->pending.length < FLUSH_SIZE || printer_flush(printer, error);
}
