#pragma once

#include "postgres.h"

#include "access/attnum.h"

typedef struct TableKey {
    AttrNumber columns[INDEX_MAX_KEYS];
    int count;
    bool is_logged; /* the replica identity covers it, so the log has each old key */
} TableKey;

/* Debezium's choice: the primary key, or else the first unique index by name that has no
 * expression. It takes no lock on the table. */
TableKey table_key_find(Oid table, char replica_identity);
