/* Connections to the server. */
#pragma once

#include "core/options.h"

#include <libpq-fe.h>

/* For replication. It also takes SQL until it starts to stream. */
PGconn *connection_open(const Options *options, Error *error);

/* For SQL, with the same settings. */
PGconn *connection_open_for_reading(const Options *options, Error *error);

/* For the config's own statements, once database.initial.statements have run. */
PGconn *connection_open_for_user(const DatabaseOptions *options, Error *error);

/* Whether it turns new connections away, as it does while it shuts down. */
bool connection_server_is_closing(const DatabaseOptions *options);

/* NULL on failure. `task` completes the words "Cannot …". */
PGresult *connection_query(PGconn *connection, const char *task, const char *query, Error *error);

bool connection_execute(PGconn *connection, const char *task, const char *query, Error *error);

/* `values` has a text or NULL for each $n. */
PGresult *connection_query_with(PGconn *connection, const char *task, const char *query, int count,
                                const char *const *values, Error *error);

/* For a query with one %s, which becomes `text` as a literal. */
PGresult *connection_query_about(PGconn *connection, const char *task, const char *query,
                                 const char *text, Error *error);

/* Sorts a failure by its SQLSTATE, and adds the way out where the server gives none. */
void connection_explain(PGconn *connection, const PGresult *result, const char *task, Error *error);

bool result_has_state(const PGresult *result, const char *sqlstate_prefix);
