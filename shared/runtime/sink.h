/* A destination, which also keeps the position. Its functions may block. */
#pragma once

#include "core/buffer.h"
#include "core/error.h"

typedef struct Sink Sink;

struct Sink {
    /* Gives missing bytes if none is stored. */
    bool (*load_position)(Sink *sink, Arena *arena, Bytes *position, Error *error);

    bool (*deliver)(Sink *sink, Bytes message, Error *error);

    /* Stores `position` once all that was delivered before is acknowledged. There is one at a time,
     * and its text is good until it is stored. */
    void (*checkpoint)(Sink *sink, const char *position);

    /* Makes progress, waiting for at most about `wait_millis`. Sets `stored` when the checkpoint
     * is. */
    bool (*poll)(Sink *sink, int wait_millis, bool *stored, Error *error);

    void (*close)(Sink *sink);

    const char *position_place; /* for messages */
};
