/* The DDL between the event being read and the end of the log. It tells which parts of today's
 * catalog already held at that event. Each stretch of the log is scanned once. */
#pragma once

#include "logged_statement.h"

/* `{server, charsets}` has scanned nothing. */
typedef struct Lookahead {
    Server *server;
    Charsets *charsets;
    LogPlace scanned;      /* the log is known up to here */
    LogPlace restart;      /* the last place before that from which a scan can start */
    json_object *by_table; /* arrays of indexes into `statements` */
    struct LaterStatement *statements;
    size_t statement_count;
    Arena arena;
} Lookahead;

typedef struct LaterChanges {
    bool any;
    bool replace_table; /* create, drop or rename it */
    bool change_keys;
    bool change_versioning;
    const char **columns; /* that they redefine */
    size_t column_count;
} LaterChanges;

/* Of the DDL from `place`, which is between two transactions, up to `end`. */
bool lookahead_find(Lookahead *lookahead, TableName name, const LogPlace *place,
                    const LogPlace *end, Arena *arena, LaterChanges *changes, Error *error);

/* The definition in the table's next table map, in `arena`. It has no data if there is none. */
bool lookahead_find_definition(Server *server, TableName name, const LogPlace *place, Arena *arena,
                               Bytes *definition, Error *error);
void lookahead_free(Lookahead *lookahead);
