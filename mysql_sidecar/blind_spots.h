/* The ways in which a captured table can change with no trace in the binlog. */
#pragma once

#include "server.h"
#include "statement.h"

/* Refuses a server whose filters keep a captured table's database out of the log. */
bool blind_spots_check_filters(Server *server, const Options *options, Error *error);

/* Logs the captured tables that foreign keys change without row events. */
bool blind_spots_warn_of_cascades(Server *server, const Options *options, Error *error);

/* Whether it is a view, or has triggers that this user may see. */
Match blind_spots_writes_elsewhere(Server *server, Arena *arena, TableName name, Error *error);
