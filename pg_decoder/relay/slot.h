/* Creating a slot and starting to stream from it. A slot's name has been checked, and needs no
 * escaping. */
#pragma once

#include "connection.h"
#include "runtime/source.h"
#include "wal_position.h"

enum { FIRST_WITH_FAILOVER_SLOTS = 170000 };

enum { SNAPSHOT_NAME_SIZE = 64 };

/* Gives the position from which the new slot has every commit, and unless `snapshot` is NULL the
 * name of the state just there, which lasts until the connection's next command. After a failure,
 * `is_absent` says whether it is certain that no slot of that name exists. */
bool slot_create(PGconn *connection, const DatabaseOptions *options, Lsn *start, char *snapshot,
                 bool *is_absent, Error *error);

/* The properties that the plugin is to have, as its option. */
const char *slot_plugin_config(Arena *arena, const Options *options, const WalPosition *position);

bool slot_enable_failover(PGconn *connection, const char *name, Error *error);

bool slot_drop(PGconn *connection, const char *name, Error *error);

bool slot_start_streaming(PGconn *connection, const Options *options, const WalPosition *position,
                          Error *error);

/* The same, after the findings of core/survey.h have come as notices. */
bool slot_survey(PGconn *connection, const Options *options, const WalPosition *position,
                 Error *error);

/* Tries for the lock that only one instance of this connector can have. */
Claim slot_claim(PGconn *connection, const Options *options, Error *error);

/* For a connection that locks tables: whoever next claims the connector ends it. */
bool slot_mark_reader(PGconn *connection, const Options *options, Error *error);
