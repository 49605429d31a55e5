/* Creating a slot and starting to stream from it. A slot's name has been checked, and needs no
 * escaping. */
#pragma once

#include "connection.h"
#include "wal_position.h"

/* Gives the position from which the new slot has every commit. After a failure, `is_absent` says
 * whether it is certain that no slot of that name exists. */
bool slot_create(PGconn *connection, const char *name, Lsn *start, bool *is_absent, Error *error);

/* A failure is only logged. */
bool slot_drop(PGconn *connection, const char *name);

bool slot_start_streaming(PGconn *connection, const Options *options, const WalPosition *position,
                          Error *error);
