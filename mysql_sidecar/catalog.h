/* The server's catalog as it is now, which may be well after the event being read. */
#pragma once

#include "description.h"
#include "server.h"
#include "statement.h"

/* Whether the options capture it. */
Match catalog_has_database(const Options *options, const char *database, Error *error);
Match catalog_has_table(const Options *options, TableName name, Error *error);

/* Whether the schema-change topic gets it. An empty table stands for the database. */
Match catalog_has_ddl_of(const Options *options, TableName name, Error *error);

typedef Match TableFilter(const Options *options, TableName name, Error *error);

/* Sorted by database, then by table. */
bool catalog_list(Server *server, const Options *options, TableFilter *filter, Arena *arena,
                  TableName **names, size_t *count, Error *error);

/* Reports the config's patterns that match nothing. */
bool catalog_take_census(Server *server, const Options *options, Error *error);

/* The description has no columns if the table is gone or this user may not see it. */
bool catalog_describe(Server *server, Arena *arena, TableName name, Description *description,
                      Error *error);

enum { CATALOG_BATCH_MAX = 200 };

/* The same for the first few of `names`, all in one database, since a query of the catalog costs
 * more than its rows. Returns how many, or 0 on failure. */
size_t catalog_describe_some(Server *server, Arena *arena, const TableName *names, size_t count,
                             Description *descriptions, Error *error);

/* Describes one table, but first waits for DDL in progress, and holds off more until it has found
 * `end`: the description is then the result of exactly the DDL before that place. A table that is
 * locked and not `is_captured` is not waited for, and gets no columns. */
bool catalog_describe_at_end(Server *server, Arena *arena, TableName name, bool is_captured,
                             Description *description, LogPlace *end, Error *error);
