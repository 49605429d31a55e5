/* Whether the server can go on from a position without a gap. Nothing here changes the server. */
#pragma once

#include "connection.h"
#include "wal_position.h"

typedef struct ServerState {
    uint64_t system_id;
    uint32_t timeline;
    Lsn flushed;
    int64_t sender_timeout_millis; /* 0 if it has none */
    bool slot_exists;
    bool slot_is_lost; /* only where a snapshot is to make up for it */
    Lsn slot_confirmed;
    bool follows_publication;
} ServerState;

/* `stored` has no system id on a first run. */
bool server_check(PGconn *connection, const Options *options, const WalPosition *stored,
                  ServerState *state, Error *error);

/* The part of that which sets `follows_publication`. */
bool server_check_publication(PGconn *connection, const Options *options, const WalPosition *stored,
                              ServerState *state, Error *error);

/* A position past every commit so far, that the stream will reach without further writes. */
bool server_find_end(PGconn *connection, Lsn *end, Error *error);
