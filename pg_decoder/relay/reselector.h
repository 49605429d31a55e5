/* Has the server complete the changes that the plugin hands back for columns from their tables. */
#pragma once

#include "connection.h"
#include "wal_position.h"

/* `{options}` is not connected. */
typedef struct Reselector {
    const Options *options;
    PGconn *connection;
    Arena arena;
    const char *config;
    ByteBuffer message;
} Reselector;

bool reselector_open(Reselector *reselector, const WalPosition *position, Error *error);
void reselector_close(Reselector *reselector);

/* The new message is good until the next call. */
bool reselector_complete(Reselector *reselector, Bytes *message, Error *error);
