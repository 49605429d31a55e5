#include "runtime/peek_command.h"

#include "runtime/destination.h"
#include "runtime/keeper.h"
#include "runtime/position.h"
#include "runtime/printer.h"
#include "runtime/snapshot.h"
#include "runtime/stop.h"
#include "runtime/system.h"

#include <poll.h>

enum { IDLE_MILLIS = 50, CONFIRM_MILLIS = 1000 };

typedef struct Peek {
    Source *source;
    Keeper keeper;
    Printer printer;
    int64_t room; /* for more records */
} Peek;

void peek_add_properties(Arena *arena, const Options *options, int rank, Properties *properties)
{
    const Property additions[] = {
        {"format", "avro", rank},
        {"value.converter.ignore.default.for.nullables",
         options->value.null_handling_is_stated
             ? options->value.null_becomes_default ? "false" : "true"
             : NULL,
         rank},
        {"schema.name.adjustment.mode", options->schema_name_mode == NAMES_NONE ? "auto" : NULL,
         rank},
        {"field.name.adjustment.mode", options->field_name_mode == NAMES_NONE ? "auto" : NULL,
         rank},
    };
    for (size_t i = 0; options->value.encoding != ENCODING_AVRO && i < COUNT_OF(additions); i++)
        if (additions[i].value)
            properties_add(arena, properties, additions[i]);
}

static Bytes cut_to_limit(Peek *peek, Bytes message)
{
    Bytes rest = message_frames(message);
    for (Frame frame; frame_take(&rest, &frame);)
        if (frame.kind == FRAME_RECORD && --peek->room == 0)
            return (Bytes){message.data, message.length - rest.length};
    return message;
}

/* Or the source's temporary slot would keep the log for as long as it is followed. */
static void let_go(Source *source)
{
    json_object *position = source->position(source);
    source->confirm(source, position);
    json_object_put(position);
}

static bool show(Peek *peek, Error *error)
{
    Source *source = peek->source;
    for (int64_t due = 0; peek->room > 0;) {
        Bytes message;
        ReadResult result;
        WITH_SOURCE(&peek->keeper, result = source->read(source, &message, error));
        if (result == READ_CAUGHT_UP || result == READ_FAILED)
            return result == READ_CAUGHT_UP;
        if (result == READ_MESSAGE) {
            if (!printer_put(&peek->printer, cut_to_limit(peek, message), error))
                return false;
            WITH_SOURCE(&peek->keeper, source->accept(source));
        }
        if (clock_millis() >= due) {
            WITH_SOURCE(&peek->keeper, let_go(source));
            due = clock_millis() + CONFIRM_MILLIS;
        }
        if (result == READ_IDLE) {
            struct pollfd readable = {.events = POLLIN};
            if (!printer_flush(&peek->printer, error))
                return false;
            WITH_SOURCE(&peek->keeper, readable.fd = source->socket(source));
            poll(&readable, 1, IDLE_MILLIS);
        }
    }
    return true;
}

static Options without_effects(Options options)
{
    options.database.only_looks = true;
    options.database.failover_slot = false;
    options.database.flush_mode = FLUSH_CONNECTOR;
    options.database.identities.count = 0;
    options.snapshot.locking = LOCKING_NONE;
    options.snapshot.threads = 1;
    options.snapshot.delay_ms = 0;
    options.notifications.channels = 0;
    options.kafka.bootstrap_servers = NULL;
    return options;
}

static bool show_from(Arena *arena, const Options *options, const SourceKind *kind,
                      const PeekRequest *request, json_object *position, Error *error)
{
    Notifications notifications = {.options = options};
    Source *stream = kind->create(arena, options, !request->follows);
    Source *source = snapshot_source_new(arena, options, stream, kind->snapshotter, &notifications);
    Peek peek = {source, .room = request->limit};
    printer_init(&peek.printer,
                 options->value.encoding == ENCODING_AVRO ? PRINT_READABLE : PRINT_LINES);
    bool is_kept = source->connect(source, position, error) && source->start(source, error) &&
                   keeper_start(&peek.keeper, kind->link, stream, error);
    bool shown = false;
    if (is_kept) {
        if (request->follows)
            log_line("following the log");
        WITH_SOURCE(&peek.keeper, peek.keeper.is_on_duty = true);
        shown = show(&peek, error);
        keeper_stop(&peek.keeper);
    }
    shown = printer_flush(&peek.printer, shown ? error : &(Error){0}) && shown;
    if (shown && peek.room == request->limit)
        log_line("No record is waiting. With --follow, changes are shown as they come.");
    printer_free(&peek.printer);
    source->disconnect(source);
    return shown;
}

bool peek_command(Arena *arena, const Options *options, const SourceKind *kind,
                  const PeekRequest *request, Error *error)
{
    stop_watch_signals();
    Sink *view = destination_view(arena, options, error);
    if (!view)
        return false;
    StoredPosition stored = {0};
    bool shown = position_load(view, options->name, &stored, error);
    view->close(view);
    Options looking = without_effects(*options);
    shown = shown && show_from(arena, &looking, kind, request, stored.source, error);
    position_free(&stored);
    return shown;
}
