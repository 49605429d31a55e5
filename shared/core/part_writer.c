#include "core/part_writer.h"

/* Large enough that the schemas in each message do not count. */
enum { MESSAGE_SIZE = 256 * 1024 };

/* A larger row is not repeated for each marker, and is marked as one in the middle. */
enum { EDGE_SIZE_MAX = 16 * 1024 * 1024 };

static const char *const MARKERS[MARKER_COUNT] = {"true", "first", "first_in_data_collection",
                                                  "last_in_data_collection", "last"};

bool part_writer_is_due(const PartWriter *writer, bool next_is_last)
{
    return writer->row_count > 0 &&
           (writer->is_edge || next_is_last || writer->message.length >= MESSAGE_SIZE);
}

PartMessage part_writer_take(PartWriter *writer)
{
    if (writer->row_count == 0)
        return (PartMessage){0};
    message_end(&writer->message);
    PartMessage taken = {buffer_contents(&writer->message), writer->is_edge, writer->row_count};
    writer->row_count = 0;
    return taken;
}

static void forget_announcements(const TablePlan *plan)
{
    for (; plan; plan = plan->dead_letters)
        for (PlannedRoute *route = plan->routes; route; route = route->next)
            route->announced = false;
}

static void begin_message(PartWriter *writer)
{
    buffer_clear(&writer->message);
    message_begin(&writer->message);
    writer->encoder->route_count = 0;
    writer->encoder->free_route_numbers.length = 0;
    forget_announcements(writer->plan);
    forget_announcements(writer->encoder->variants.home);
    encoder_set_marker(writer->encoder,
                       writer->is_incremental ? "incremental" : MARKERS[MARKER_MIDDLE]);
}

static void stay_silent(const char *message)
{
    (void)message;
}

bool part_writer_put(PartWriter *writer, Change row, bool is_last, Error *error)
{
    Encoder *encoder = writer->encoder;
    if (writer->row_count++ == 0)
        begin_message(writer);
    writer->is_edge = !writer->is_incremental && (is_last || !writer->has_begun);
    writer->has_begun = true;
    row.operation = OPERATION_READ;
    bool done = encoder_put_change(encoder, writer->plan, &row, &writer->message, error);
    if (!writer->is_edge || writer->message.length > EDGE_SIZE_MAX)
        return done;

    void (*warn)(const char *) = encoder->warn;
    encoder->warn = stay_silent;
    for (Marker marker = MARKER_MIDDLE + 1; marker < MARKER_COUNT && done; marker++) {
        encoder_set_marker(encoder, MARKERS[marker]);
        done = encoder_put_change(encoder, writer->plan, &row, &writer->message, error);
    }
    encoder->warn = warn;
    return done;
}

void part_edge_choose(Bytes edge, Marker marker, ByteBuffer *out)
{
    Marker next = 0;
    Frame frame;
    Bytes chosen = {"", 0};
    Bytes rest = message_frames(edge);
    for (const char *start = rest.data; frame_take(&rest, &frame); start = rest.data) {
        Bytes whole = {start, (size_t)(rest.data - start)};
        if (frame.kind != FRAME_RECORD)
            buffer_put(out, whole);
        else if (next++ <= marker)
            chosen = whole;
    }
    buffer_put(out, chosen);
}
