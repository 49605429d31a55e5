/* A database, as the run loop sees it. The loop calls one function at a time, though not always
 * from the same thread. */
#pragma once

#include "core/options.h"

#include <json-c/json.h>

typedef enum ReadResult {
    READ_MESSAGE,
    READ_NOTHING_YET, /* read again */
    READ_IDLE,        /* wait for the socket */
    READ_CAUGHT_UP,   /* all that was committed before the first connection has been read */
    READ_STORE_FIRST, /* what comes next depends on the present position, so store it */
    READ_WORK,        /* call work(), then read again */
    READ_RECONNECT,   /* store the position if it may be cut here, and connect anew */
    READ_FAILED,
} ReadResult;

typedef struct Source Source;

struct Source {
    /* Checks `stored`, NULL on a first run, against the server. It changes nothing there. */
    bool (*connect)(Source *source, json_object *stored, Error *error);

    /* Called once position() is stored, so that a crash cannot leave the server with something,
     * such as a slot, that the destination has no record of. After a failure position() is stored
     * again, so it can take that record back. */
    bool (*start)(Source *source, Error *error);

    /* One whole message of frames, good until the next call. It does not block. */
    ReadResult (*read)(Source *source, Bytes *message, Error *error);

    /* The last message has been handed on whole, so position() may now pass it. */
    void (*accept)(Source *source);

    /* A new object: where a restart would go on without losing what has not been accepted. */
    json_object *(*position)(Source *source);

    /* The position is stored, so the server may forget what lies before it. */
    void (*confirm)(Source *source, json_object *position);

    /* Whether a restart from position() would send nothing again that was accepted. If not, the
     * source heads for such a point. NULL where that always holds. */
    bool (*reach_exact_point)(Source *source);

    int (*socket)(Source *source);
    void (*disconnect)(Source *source);

    /* After the last disconnect() of a run that ended in order. May be NULL. */
    bool (*finish)(Source *source, Error *error);

    /* What may take long, so keep_alive() may be called meanwhile. */
    void (*work)(Source *source);
};

typedef enum Claim { CLAIM_GRANTED, CLAIM_REFUSED, CLAIM_FAILED } Claim;

/* What is asked of the database's own source, past those that wrap it. */
typedef struct Link {
    /* Before connect(): tries for the lock that only one instance of a connector can have. It lasts
     * while `socket` is open, and until disconnect(). After a refusal it may be called again. */
    Claim (*claim)(Source *stream, int *socket, Error *error);

    /* Called several times a second from then on, also while the destination holds everything up.
     */
    void (*keep_alive)(Source *stream);

    /* Runs one of the config's statements on a connection of its own, so keep_alive() may be called
     * meanwhile. */
    bool (*execute)(Source *stream, const char *statement, Error *error);
} Link;

typedef struct SourceKind {
    const char *program;
    const char *database;
    OptionScope scope;

    /* Adds a line to `error` for each mistake that only this source can see. */
    void (*check_options)(const Options *options, Error *error);

    /* The source lives as long as `arena`. No other thread runs yet. */
    Source *(*create)(Arena *arena, const Options *options, bool until_caught_up);

    const Link *link;
    const struct Snapshotter *snapshotter;
    const struct Chunker *chunker;
    const struct Steward *steward;
} SourceKind;
