/* Neither function locks the table. */
#pragma once

#include "postgres.h"

#include "access/attnum.h"
#include "catalog/pg_class.h"

#include "core/table.h"

/* Sets the key to Debezium's choice: the primary key, or else the first unique index by name that
 * has no expression. A key with a column that the table's description lacks is none. */
void table_key_describe(Oid oid, Table *table, Arena *arena);

/* Whether the replica identity covers the key, so that the log has each old key. */
bool table_key_is_logged(Form_pg_class relation, const Table *table, Arena *arena);
