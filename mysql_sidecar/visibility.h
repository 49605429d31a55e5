/* A commit is in the binlog a moment before queries see it, and under semi-synchronous replication
 * for as long as the replica takes. */
#pragma once

#include "assembler.h"

/* Begins a transaction on `server` that sees all of `goal`, and sets `seen` to a point that it sees
 * all of. `table` is the one to be read. It is worth another try if that takes over a second. */
bool visibility_begin(Server *server, const Options *options, TableName table, const LogPoint *goal,
                      LogPoint *seen, Error *error);

bool visibility_covers(const Server *server, const LogPoint *seen, const LogPoint *goal);

/* Sets `point` to stand for just the group that was last committed. */
void visibility_of_group(const Assembler *assembler, LogPoint *point);

/* MariaDB tells where in its binlog a connection's snapshot is. */
bool visibility_find_place(MYSQL *client, LogPlace *place, Error *error);
