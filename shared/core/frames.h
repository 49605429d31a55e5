/* Frames are all that a source hands on. docs/frames.avsc is their schema. */
#pragma once

#include "core/options.h"

enum {
    FRAME_FORMAT_VERSION = 1,
    MESSAGE_HEADER_SIZE = 16,
    CHANGE_SIZE_MAX = 512 * 1024 * 1024,
    MESSAGE_SIZE_MAX = CHANGE_SIZE_MAX + 1024 * 1024,
    ROUTE_NUMBER_MAX = 16 * 1024 * 1024, /* for records beside the stream, which counts up from 0 */
};

/* The union's first branch, and the marker that a reader looks for after a torn message. */
#define MESSAGE_MARKER "\0Rowcast"
#define MESSAGE_MARKER_SIZE (sizeof MESSAGE_MARKER - 1)

/* The branches of the union, in order. */
typedef enum FrameKind {
    FRAME_MESSAGE,
    FRAME_GREETING,
    FRAME_ROUTE,
    FRAME_RECORD,
    FRAME_COMMIT,
    FRAME_NEWLINE, /* null: pg_recvlogical's newline happens to encode it */
    FRAME_CHECKPOINT,
    FRAME_FAILURE,
    FRAME_TIMED_RECORD, /* frame_take() gives it as a FRAME_RECORD */

    /* These are taken out before a message goes anywhere, so they are not in the schema. */
    FRAME_SIGNAL,
    FRAME_RESELECT,
} FrameKind;

typedef struct RouteSide {
    Encoding encoding;
    bool is_bare; /* bytes that no converter has encoded; then the others do not count */
    Bytes schema; /* Avro's; missing for text, and for the key of a keyless table */
} RouteSide;

/* What many records share. It holds until the next greeting, or another route with its number. */
typedef struct Route {
    int32_t number;
    Bytes topic;
    int32_t partition; /* or PARTITION_BY_KEY */
    RouteSide key;
    RouteSide value;
} Route;

enum { PARTITION_BY_KEY = -1 };

/* Names and values in Avro's encoding, without the count before and the zero after. */
typedef struct Pairs {
    Bytes encoded;
    int64_t count;
} Pairs;

typedef struct Record {
    int32_t route;
    Bytes key;
    Bytes value;
    Pairs headers;
    int64_t timestamp; /* in milliseconds; 0 leaves it to the producer */
} Record;

typedef struct Frame {
    FrameKind kind;
    union {
        struct {
            int64_t version;
            Pairs options;
        } greeting;
        Route route;
        Record record;
        Bytes text; /* the position of a commit or checkpoint; the message of a failure */
    };
} Frame;

/* A message starts at the front of `out`, which is empty, and ends at its end. */
void message_begin(ByteBuffer *out);
void message_end(ByteBuffer *out);

/* The size of the whole message that `header` starts, or 0 if it is no header. */
size_t message_size(const char header[MESSAGE_HEADER_SIZE]);

/* Whether `message` is exactly one message, with the right checksum. */
bool message_is_whole(Bytes message);

static inline Bytes message_frames(Bytes message)
{
    return (Bytes){message.data + MESSAGE_HEADER_SIZE, message.length - MESSAGE_HEADER_SIZE};
}

void frame_put_greeting(ByteBuffer *out, const Properties *options);
void frame_put_route(ByteBuffer *out, const Route *route);
void frame_put_record(ByteBuffer *out, const Record *record);
void frame_put_text(ByteBuffer *out, FrameKind kind, Bytes text);

/* Takes a frame from the front of `in`, and points into it. False if it is malformed. */
bool frame_take(Bytes *in, Frame *frame);

/* Takes `in` past the next frame of that kind, whose `text` it gives with the frames `before` it.
 * If there is none, `in` stays as it is. */
bool frame_find(Bytes *in, FrameKind kind, Bytes *before, Bytes *text);

/* Of the frames from `start` on, keeps only those that later records rely on. */
void frames_keep_routes(ByteBuffer *frames, size_t start);

void pairs_put(ByteBuffer *out, Bytes name, Bytes value);

/* False once none is left. */
bool pairs_take(Pairs *pairs, Bytes *name, Bytes *value);
