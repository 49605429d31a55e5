/* The tables of a snapshot. A table's identity is its OID, and `own` points to its number of
 * blocks. */
#pragma once

#include "connection.h"
#include "runtime/snapshotter.h"

/* Fills in the round's tables, and locks them. The connection is under the snapshot. */
bool snapshot_tables_list(PGconn *connection, const char *config, Round *round, Error *error);

/* Locks them for another connection. */
bool snapshot_tables_hold(PGconn *connection, Round *round, Error *error);
