/* The extension, whose functions read tables in the server. */
#pragma once

#include "connection.h"
#include "runtime/snapshotter.h"

enum { EXTENSION_FOR_SNAPSHOTS = 1, EXTENSION_FOR_REQUESTS = 2 };

/* Creates or updates it where it is older than `version`. */
bool extension_ensure(PGconn *connection, int version, Error *error);

/* Runs a query that gives messages of rows, each behind its header. */
bool extension_read_rows(PGconn *connection, const SnapshotTable *table, const char *query,
                         int count, const char *const *values, PartHandler *handle, void *context,
                         Error *error);

/* Returns false. */
bool extension_explain_reading(PGconn *connection, const SnapshotTable *table,
                               const PGresult *result, Error *error);

/* With row_security off, a policy that would hide rows is an error. */
#define READER_SETTINGS \
    "SET row_security = off; SET jit = off; SET cursor_tuple_fraction = 1; " \
    "SET client_connection_check_interval = 1000; "

/* Whether an update's event has the whole row, and leaves out no value that is in TOAST. */
#define LOGS_WHOLE_ROWS \
    "(relreplident = 'f' OR reltoastrelid = 0 OR pg_relation_size(reltoastrelid) = 0)"
