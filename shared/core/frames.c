#include "core/frames.h"

#include "core/avro_binary.h"
#include "core/checksum.h"

/* In frames, the symbol after those of Encoding. */
enum { ENCODING_BARE = ENCODING_STRING + 1 };

enum { LENGTH_OFFSET = MESSAGE_MARKER_SIZE, CHECKSUM_OFFSET = LENGTH_OFFSET + 4 };

void message_begin(ByteBuffer *out)
{
    static const char header[MESSAGE_HEADER_SIZE] = MESSAGE_MARKER;
    buffer_put(out, (Bytes){header, sizeof header});
}

void message_end(ByteBuffer *out)
{
    Bytes frames = message_frames(buffer_contents(out));
    store_little_endian(out->data + LENGTH_OFFSET, frames.length, 4);
    store_little_endian(out->data + CHECKSUM_OFFSET, checksum_of(frames), 4);
}

size_t message_size(const char header[MESSAGE_HEADER_SIZE])
{
    size_t size = MESSAGE_HEADER_SIZE + load_little_endian(header + LENGTH_OFFSET, 4);
    return memcmp(header, MESSAGE_MARKER, MESSAGE_MARKER_SIZE) == 0 && size <= MESSAGE_SIZE_MAX
               ? size
               : 0;
}

bool message_is_whole(Bytes message)
{
    return message.length >= MESSAGE_HEADER_SIZE && message_size(message.data) == message.length &&
           load_little_endian(message.data + CHECKSUM_OFFSET, 4) ==
               checksum_of(message_frames(message));
}

static inline void put_optional(ByteBuffer *out, Bytes bytes)
{
    avro_put_long(out, bytes.data != NULL);
    if (bytes.data)
        avro_put_bytes(out, bytes);
}

void pairs_put(ByteBuffer *out, Bytes name, Bytes value)
{
    avro_put_bytes(out, name);
    put_optional(out, value);
}

void frame_put_greeting(ByteBuffer *out, const Properties *options)
{
    avro_put_long(out, FRAME_GREETING);
    avro_put_long(out, FRAME_FORMAT_VERSION);
    if (options->count > 0)
        avro_put_long(out, (int64_t)options->count);
    for (size_t i = 0; i < options->count; i++)
        pairs_put(out, bytes_of_text(options->items[i].name),
                  bytes_of_text(options->items[i].value));
    avro_put_long(out, 0);
}

static void put_side(ByteBuffer *out, const RouteSide *side)
{
    avro_put_long(out, side->is_bare ? ENCODING_BARE : (int)side->encoding);
    put_optional(out, side->schema);
}

void frame_put_route(ByteBuffer *out, const Route *route)
{
    avro_put_long(out, FRAME_ROUTE);
    avro_put_long(out, route->number);
    avro_put_bytes(out, route->topic);
    avro_put_long(out, route->partition);
    put_side(out, &route->key);
    put_side(out, &route->value);
}

void frame_put_record(ByteBuffer *out, const Record *record)
{
    if (record->timestamp) {
        avro_put_long(out, FRAME_TIMED_RECORD);
        avro_put_long(out, record->timestamp);
    } else {
        avro_put_long(out, FRAME_RECORD);
    }
    avro_put_long(out, record->route);
    put_optional(out, record->key);
    put_optional(out, record->value);
    if (record->headers.count > 0) {
        avro_put_long(out, record->headers.count);
        buffer_put(out, record->headers.encoded);
    }
    avro_put_long(out, 0);
}

void frame_put_text(ByteBuffer *out, FrameKind kind, Bytes text)
{
    avro_put_long(out, kind);
    avro_put_bytes(out, text);
}

static inline bool take_within(Bytes *in, int32_t least, int32_t most, int32_t *value)
{
    int64_t wide;
    if (!avro_take_long(in, &wide) || wide < least || wide > most)
        return false;
    *value = (int32_t)wide;
    return true;
}

static inline bool take_optional(Bytes *in, Bytes *bytes)
{
    int32_t present;
    *bytes = (Bytes){NULL, 0};
    return take_within(in, 0, 1, &present) && (!present || avro_take_bytes(in, bytes));
}

bool pairs_take(Pairs *pairs, Bytes *name, Bytes *value)
{
    if (pairs->count <= 0 || !avro_take_bytes(&pairs->encoded, name) ||
        !take_optional(&pairs->encoded, value))
        return false;
    pairs->count--;
    return true;
}

static bool take_pairs(Bytes *in, Pairs *pairs)
{
    if (!avro_take_long(in, &pairs->count))
        return false;
    pairs->encoded = (Bytes){in->data, 0};
    if (pairs->count == 0)
        return true;
    Pairs rest = {*in, pairs->count};
    for (Bytes name, value; pairs_take(&rest, &name, &value);)
        pairs->encoded.length = in->length - rest.encoded.length;
    *in = rest.encoded;
    int32_t end;
    return rest.count == 0 && take_within(in, 0, 0, &end);
}

static bool take_side(Bytes *in, RouteSide *side)
{
    int32_t encoding;
    if (!take_within(in, ENCODING_AVRO, ENCODING_BARE, &encoding))
        return false;
    side->is_bare = encoding == ENCODING_BARE;
    side->encoding = side->is_bare ? ENCODING_STRING : (Encoding)encoding;
    return take_optional(in, &side->schema);
}

bool frame_take(Bytes *in, Frame *frame)
{
    int32_t kind;
    if (!take_within(in, FRAME_GREETING, FRAME_RESELECT, &kind))
        return false;
    frame->kind = (FrameKind)kind;
    frame->record.timestamp = 0;
    if (frame->kind == FRAME_TIMED_RECORD) {
        frame->kind = FRAME_RECORD;
        if (!avro_take_long(in, &frame->record.timestamp))
            return false;
    }
    switch (frame->kind) {
    case FRAME_RECORD:
        return take_within(in, 0, ROUTE_NUMBER_MAX, &frame->record.route) &&
               take_optional(in, &frame->record.key) && take_optional(in, &frame->record.value) &&
               take_pairs(in, &frame->record.headers);
    case FRAME_GREETING:
        /* Only the version is sure to stand where it does now. */
        return avro_take_long(in, &frame->greeting.version) &&
               (frame->greeting.version != FRAME_FORMAT_VERSION ||
                take_pairs(in, &frame->greeting.options));
    case FRAME_ROUTE:
        return take_within(in, 0, ROUTE_NUMBER_MAX, &frame->route.number) &&
               avro_take_bytes(in, &frame->route.topic) &&
               take_within(in, PARTITION_BY_KEY, INT32_MAX, &frame->route.partition) &&
               take_side(in, &frame->route.key) && take_side(in, &frame->route.value);
    case FRAME_NEWLINE:
        return true;
    default:
        return avro_take_bytes(in, &frame->text);
    }
}

bool frame_find(Bytes *in, FrameKind kind, Bytes *before, Bytes *text)
{
    Bytes rest = *in;
    Frame frame;
    for (const char *start = rest.data; frame_take(&rest, &frame); start = rest.data) {
        if (frame.kind != kind)
            continue;
        *before = (Bytes){in->data, (size_t)(start - in->data)};
        *text = frame.text;
        *in = rest;
        return true;
    }
    return false;
}

void frames_keep_routes(ByteBuffer *frames, size_t start)
{
    Bytes rest = {frames->data + start, frames->length - start};
    Frame frame;
    frames->length = start;
    for (const char *from = rest.data; frame_take(&rest, &frame); from = rest.data) {
        if (frame.kind != FRAME_GREETING && frame.kind != FRAME_ROUTE)
            continue;
        memmove(frames->data + frames->length, from, (size_t)(rest.data - from));
        frames->length += (size_t)(rest.data - from);
    }
}
