/* Holds writers off for a moment, so that all they have logged is visible and nothing else is. */
#pragma once

#include "server.h"
#include "statement.h"

/* `{options, server}` holds nothing. */
typedef struct Locks {
    const Options *options;
    Server *server;
    MYSQL *client;
    unsigned long thread;
    bool tables_are_denied;
    bool global_is_denied;
} Locks;

/* Waits a second, and another for each 1000 tables. MATCH_NO is worth another try, and `error` says
 * why it failed. A table's lock never gets its turn while writers overlap, so `is_late` takes the
 * global one. */
Match locks_take(Locks *locks, const TableName *tables, size_t count, bool is_late, Arena *arena,
                 Error *error);

/* Fails if the connection broke, and the locks with it. */
bool locks_release(Locks *locks, Error *error);
void locks_close(Locks *locks);
