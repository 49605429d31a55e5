/* What a start does about the database's tables. */
#pragma once

#include "connection.h"

/* Reports the config's patterns that match nothing. `has_roots` says whether partitioned tables may
 * be captured under their own names. */
bool tables_take_census(PGconn *connection, const Options *options, bool has_roots, Error *error);

/* Applies replica.identity.autoset.values to the captured tables. */
bool tables_set_identities(PGconn *connection, const Options *options, Error *error);
