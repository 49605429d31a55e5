/* The tables that the log has named. They are known by name, since a table's id means nothing
 * beyond its statement. */
#pragma once

#include "core/encoder.h"
#include "descriptions.h"
#include "table_version.h"

/* Of one table in one transaction. `{0}` is a new one. */
typedef struct RowCount {
    TableName name;
    uint64_t group_number;
    int64_t read;
    int64_t delivered;
    bool has_moved; /* since the last accept, and so is in the list */
    struct RowCount *next_moved;
} RowCount;

typedef struct KnownTable {
    TableName name;
    bool is_captured;
    RowCount rows;

    /* What `version` was made from, in `arena`. */
    Arena arena;
    Bytes definition;
    const char *description;
    uint64_t descriptions_version;
    TableVersion *version; /* NULL where the table's rows are not sent */
} KnownTable;

/* `{encoder, descriptions, charsets}` knows none. */
typedef struct Tables {
    Encoder *encoder;
    Descriptions *descriptions;
    Charsets *charsets;
    void *by_name;
    size_t count;
} Tables;

VersionContext tables_context(const Tables *tables);

/* The table is good until tables_forget_all(). */
KnownTable *tables_find(Tables *tables, Bytes database, Bytes table, Error *error);

/* Brings `version` up to a table map's definition, or if that is missing to the description.
 * `place` is the end of the transaction. */
bool tables_update(Tables *tables, KnownTable *table, Bytes definition, const LogPlace *place,
                   Error *error);

/* These free the versions of tables that are gone. The tables stay, since a spool may point there.
 */
void tables_release(Tables *tables, TableName name);
void tables_release_database(Tables *tables, const char *database);

void tables_forget_all(Tables *tables);
