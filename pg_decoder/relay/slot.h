/* Creating a slot and starting to stream from it. A slot's name has been checked, and needs no
 * escaping. */
#pragma once

#include "connection.h"
#include "wal_position.h"

enum { FIRST_WITH_FAILOVER_SLOTS = 170000 };

/* Gives the position from which the new slot has every commit. After a failure, `is_absent` says
 * whether it is certain that no slot of that name exists. */
bool slot_create(PGconn *connection, const DatabaseOptions *options, Lsn *start, bool *is_absent,
                 Error *error);

bool slot_drop(PGconn *connection, const char *name, Error *error);

bool slot_start_streaming(PGconn *connection, const Options *options, const WalPosition *position,
                          Error *error);
