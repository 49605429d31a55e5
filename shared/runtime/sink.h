/* A destination, which also keeps the position. Its functions may block. */
#pragma once

#include "core/properties.h"

typedef struct Sink Sink;

struct Sink {
    /* An entry of the stored position, or missing bytes. The one named "" is loaded first. */
    bool (*load)(Sink *sink, Arena *arena, const char *name, Bytes *text, Error *error);

    bool (*deliver)(Sink *sink, Bytes message, Error *error);

    /* Stores the entries, in order, once all that was delivered before is acknowledged. There is
     * one checkpoint at a time, and its entries are good until it is stored. */
    void (*checkpoint)(Sink *sink, const Properties *entries);

    /* Makes progress, waiting for at most about `wait_millis`. Sets `stored` when the checkpoint
     * is. */
    bool (*poll)(Sink *sink, int wait_millis, bool *stored, Error *error);

    void (*close)(Sink *sink);

    const char *position_place; /* for messages */
};
