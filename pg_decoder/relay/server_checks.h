/* Whether the server can go on from a position without a gap. Nothing here changes the server. */
#pragma once

#include "connection.h"
#include "wal_position.h"

typedef struct ServerState {
    uint64_t system_id;
    uint32_t timeline;
    bool is_standby;
    Lsn flushed;                   /* on a standby, replayed */
    int64_t sender_timeout_millis; /* 0 if it has none */
    bool slot_exists;
    bool slot_is_lost;        /* only where a snapshot is to make up for it */
    bool slot_lacks_failover; /* which the config asks for */
    Lsn slot_confirmed;
    Lsn resume; /* the stored position, or an earlier one with nothing delivered in between */
    bool follows_publication;
} ServerState;

/* Sets only which server it is, and how far its log goes. */
bool server_identify(PGconn *connection, ServerState *state, Error *error);

/* `stored` has no system id on a first run. */
bool server_check(PGconn *connection, const Options *options, const WalPosition *stored,
                  ServerState *state, Error *error);

/* After that: whether the server also has what was sent past the stored position. */
bool server_check_sent(PGconn *connection, const Options *options, const WalPosition *sent,
                       ServerState *state, Error *error);

/* Logs the settings that put the slot at risk. */
bool server_warn_of_settings(PGconn *connection, const Options *options, const ServerState *state,
                             Error *error);

/* The part of server_check() which sets `follows_publication`. */
bool server_check_publication(PGconn *connection, const Options *options, const WalPosition *stored,
                              ServerState *state, Error *error);

/* A position past every commit so far, that the stream will reach without further writes. */
bool server_find_end(PGconn *connection, Lsn *end, Error *error);
