/* What a start does about the database's tables. */
#pragma once

#include "connection.h"
#include "runtime/snapshotter.h"

/* Reports the config's patterns that match nothing, and refuses those that only seem to hide a
 * partition's column. `publication` is NULL unless it is followed. */
bool tables_take_census(PGconn *connection, const Options *options, const char *publication,
                        Error *error);

/* Those that have rows, under the names of their records. It needs no extension. */
bool tables_list_captured(PGconn *connection, const Options *options, const char *publication,
                          Arena *arena, SnapshotTable **captured, size_t *count, Error *error);

/* Applies replica.identity.autoset.values to the captured tables, and a root's to its partitions.
 */
bool tables_set_identities(PGconn *connection, const Options *options, const char *publication,
                           Error *error);
