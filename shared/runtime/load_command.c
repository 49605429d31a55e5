#include "runtime/load_command.h"

#include "core/digest.h"
#include "runtime/capture_options.h"
#include "runtime/destination.h"
#include "runtime/message_reader.h"
#include "runtime/position.h"
#include "runtime/system.h"

#include <inttypes.h>
#include <poll.h>
#include <zlib.h>

enum { CAPTURES_KEPT_MAX = 1000, TAG_SIZE = 12, QUIET_MILLIS = 100 };

/* The start of a capture. */
typedef struct Extent {
    int64_t messages;
    int64_t checksum; /* of their headers, each of which has its frames' */
} Extent;

typedef struct Loading {
    Arena *arena;
    const Options *options;
    const SourceKind *kind;
    MessageReader reader;
    Sink *sink;

    json_object *captures; /* the extent that is delivered of each, by its tag; the oldest first */
    const char *tag;
    Extent earlier; /* delivered before this command */
    Extent read;
    int64_t stored_messages;
    int64_t store_due;
    Bytes checked_options;
    int64_t record_count;
    ByteBuffer routes;
} Loading;

/* Its first message tells a capture from any other, since records have the time of their making. */
static void recognize(Loading *loading, Bytes first)
{
    Bytes digest = digest_of(loading->arena, digest_named("SHA-256"), first);
    loading->tag = bytes_to_hex(loading->arena, (Bytes){digest.data, TAG_SIZE});
    json_object *noted = json_object_object_get(loading->captures, loading->tag);
    loading->earlier = (Extent){json_object_get_int64(json_object_object_get(noted, "messages")),
                                json_object_get_int64(json_object_object_get(noted, "checksum"))};
    loading->stored_messages = loading->earlier.messages;
}

static bool store(Loading *loading, Error *error)
{
    loading->store_due = clock_millis() + loading->options->position_interval_ms;
    if (loading->read.messages <= loading->stored_messages)
        return true;
    json_object *extent = json_object_new_object();
    json_object_object_add(extent, "messages", json_object_new_int64(loading->read.messages));
    json_object_object_add(extent, "checksum", json_object_new_int64(loading->read.checksum));
    json_object_object_add(loading->captures, loading->tag, extent);
    if (json_object_object_length(loading->captures) > CAPTURES_KEPT_MAX)
        json_object_object_del(loading->captures, json_first_member(loading->captures).key);

    Arena arena = {.allocator = HEAP};
    Properties entries = {0};
    position_add_aside(&arena, loading->options->name, LOAD_ENTRY, loading->captures, &entries);
    bool stored = sink_store(loading->sink, &entries, error);
    arena_free(&arena);
    loading->stored_messages = loading->read.messages;
    return stored;
}

/* Before any record of the message goes anywhere. */
static bool check_greetings(Loading *loading, Bytes message, Error *error)
{
    Bytes rest = message_frames(message);
    for (Frame frame; frame_take(&rest, &frame);) {
        loading->record_count +=
            frame.kind == FRAME_RECORD && loading->read.messages >= loading->earlier.messages;
        if (frame.kind != FRAME_GREETING || frame.greeting.version != FRAME_FORMAT_VERSION)
            continue;
        Bytes options = frame.greeting.options.encoded;
        if (loading->checked_options.data && bytes_equal(options, loading->checked_options))
            continue;
        if (!capture_options_check(loading->options, loading->kind, frame.greeting.options,
                                   loading->reader.name, error))
            return false;
        loading->checked_options =
            (Bytes){arena_copy(loading->arena, options.data, options.length), options.length};
    }
    return true;
}

/* Later records still need its routes. */
static Bytes without_records(Loading *loading, Bytes message)
{
    ByteBuffer *routes = &loading->routes;
    buffer_clear(routes);
    buffer_put(routes, message);
    frames_keep_routes(routes, MESSAGE_HEADER_SIZE);
    message_end(routes);
    return buffer_contents(routes);
}

static bool refuse_as_diverging(const Loading *loading, const char *how, Error *error)
{
    return FAIL(error, ERROR_PERMANENT,
                "%s starts like a capture that was loaded before, but %s, so it is not known what "
                "is new. Give all of that capture, with any more after it.",
                loading->reader.name, how);
}

static bool deliver(Loading *loading, Bytes message, Error *error)
{
    Extent *read = &loading->read;
    Bytes due =
        read->messages < loading->earlier.messages ? without_records(loading, message) : message;
    read->messages++;
    read->checksum =
        (int64_t)crc32((uLong)read->checksum, (const Bytef *)message.data, MESSAGE_HEADER_SIZE);
    if (read->messages == loading->earlier.messages && read->checksum != loading->earlier.checksum)
        return refuse_as_diverging(loading, "goes on differently", error);
    return due.length == MESSAGE_HEADER_SIZE || loading->sink->deliver(loading->sink, due, error);
}

/* What was delivered must not wait for input that may be long in coming. */
static bool is_store_due(const Loading *loading)
{
    return clock_millis() >= loading->store_due ||
           (message_reader_is_drained(&loading->reader) &&
            poll(&(struct pollfd){loading->reader.descriptor, POLLIN, 0}, 1, QUIET_MILLIS) == 0);
}

/* All that lies before a fault of the input is still delivered. */
static bool deliver_all(Loading *loading, Error *error)
{
    Bytes message;
    Error fault = {0};
    loading->store_due = clock_millis() + loading->options->position_interval_ms;
    while (message_reader_next(&loading->reader, &message, &fault) && message.data) {
        if (!loading->tag)
            recognize(loading, message);
        if (!check_greetings(loading, message, &fault))
            break;
        if (!deliver(loading, message, error) || (is_store_due(loading) && !store(loading, error)))
            return false;
    }
    if (!store(loading, error))
        return false;
    if (fault.kind == ERROR_NONE && loading->read.messages < loading->earlier.messages)
        return refuse_as_diverging(loading, "ends sooner", error);
    if (loading->earlier.messages > 0)
        log_line("%s was loaded before, in whole or in part, and that is not sent again.",
                 loading->reader.name);
    if (fault.kind == ERROR_NONE)
        log_line("delivered %" PRId64 " records", loading->record_count);
    *error = fault;
    return fault.kind == ERROR_NONE;
}

static bool load_into_sink(Loading *loading, Error *error)
{
    Sink *sink = loading->sink;
    Bytes unused;
    bool done =
        (!sink->claim || sink->claim(sink, -1, error)) &&
        sink->load(sink, loading->arena, "", &unused, error) &&
        position_load_aside(sink, loading->options->name, LOAD_ENTRY, &loading->captures, error);
    if (!loading->captures)
        loading->captures = json_object_new_object();
    done = done && deliver_all(loading, error);
    json_object_put(loading->captures);
    return (!sink->release || sink->release(sink, done ? error : &(Error){0})) && done;
}

bool load_command(Arena *arena, const Options *options, const SourceKind *kind, const char *path,
                  Error *error)
{
    /* With the connector's own id, its transactions would shut a running instance out. */
    Options apart = *options;
    const KafkaOptions *kafka = &options->kafka;
    apart.kafka.transactional_id =
        kafka->transactional_id
            ? arena_format(arena, "%s/%s", kafka->transactional_id, LOAD_ENTRY)
            : arena_format(arena, "%s-%s/%s", kafka->position_topic, options->name, LOAD_ENTRY);
    Loading loading = {arena, options, kind, .routes.allocator = HEAP};
    if (!message_reader_open(&loading.reader, path, error))
        return false;
    loading.sink = destination_open(arena, &apart, error);
    bool done = loading.sink && load_into_sink(&loading, error);
    if (loading.sink)
        loading.sink->close(loading.sink);
    message_reader_close(&loading.reader);
    buffer_free(&loading.routes);
    return done;
}
