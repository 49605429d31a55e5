/* A destination, which also keeps the position. Its functions may block. */
#pragma once

#include "core/properties.h"

/* The entry that says how far `load` got. It is stored alone, and covers records as "" does. */
#define LOAD_ENTRY "load"

typedef struct Sink Sink;

struct Sink {
    /* This instance has the connector's lock for as long as `lock_socket` is open; -1 if it needs
     * none. Shuts earlier instances out, and drops what they left unstored. May be NULL. */
    bool (*claim)(Sink *sink, int lock_socket, Error *error);

    /* An entry of the stored position, or missing bytes. The one named "" is loaded first. Without
     * a claim it writes nothing. */
    bool (*load)(Sink *sink, Arena *arena, const char *name, Bytes *text, Error *error);

    bool (*deliver)(Sink *sink, Bytes message, Error *error);

    /* Stores the entries, in order, once all that was delivered before is acknowledged. There is
     * one checkpoint at a time, and its entries are good until it is stored or release(). poll()
     * comes before the next deliver(). */
    void (*checkpoint)(Sink *sink, const Properties *entries);

    /* Makes progress, waiting for at most about `wait_millis`. Sets `stored` when the checkpoint
     * is. */
    bool (*poll)(Sink *sink, int wait_millis, bool *stored, Error *error);

    /* Follows each claim(), also one that failed, before the lock is given up. What no checkpoint
     * has stored is sent no more. May be NULL. */
    bool (*release)(Sink *sink, Error *error);

    void (*close)(Sink *sink);

    const char *position_place; /* for messages */

    /* Not 0 where records count only together with their checkpoint: how long that may be put off
     * for an exact position. */
    int64_t transaction_millis_max;
    bool wants_prompt_checkpoints; /* because readers wait for them */
    bool trusts_predecessor;       /* nothing shuts it out, so it must stop by itself */

    /* Set with a failure that a new claim may cure. */
    bool is_cut_off;
    bool has_lost_lock; /* and that was the cause */

    /* After claim() and load(): removes the position, first, and then all that is kept beside it.
     * The records stay. */
    bool (*erase)(Sink *sink, Error *error);
};

/* Takes a checkpoint, and waits until it is stored. */
static inline bool sink_store(Sink *sink, const Properties *entries, Error *error)
{
    enum { WAIT_MILLIS = 100 };
    bool stored = false;
    sink->checkpoint(sink, entries);
    while (!stored)
        if (!sink->poll(sink, WAIT_MILLIS, &stored, error))
            return false;
    return true;
}
