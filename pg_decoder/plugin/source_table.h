/* One version of a table: its description for core, and the way from its tuples to cells. */
#pragma once

#include "postgres.h"

#include "access/htup.h"
#include "catalog/pg_class.h"
#include "utils/relcache.h"

#include "core/options.h"
#include "datum.h"

typedef struct SourceTable {
    Table table;
    int *attributes; /* for each column, its index in the tuple */
    DatumReader *readers;
    bool is_written_as_json;
    bool key_is_logged;
    bool logs_whole_old_row;
    List *user_types; /* the OIDs of the enums and domains that the description depends on */

    int width; /* of a tuple, for which the next two have room */
    Datum *values;
    bool *nulls;
} SourceTable;

/* Whether the options capture this relation. If so, sets the schema and name of `table`. */
bool source_table_is_captured(const Options *options, Form_pg_class relation, Table *table,
                              Arena *arena);

/* Completes the description from the catalog, in `arena` and the current memory context. */
void source_table_describe(SourceTable *source, Relation relation, Arena *arena);

/* Fills the cells that `wanted` marks, and takes their size off `size_left`. One that does not fit
 * is unreadable: a small stored value can unpack to enough to have the server killed. */
void source_table_read(SourceTable *source, TupleDesc descriptor, HeapTuple tuple, bool is_old,
                       const bool *wanted, Cell *cells, size_t *size_left, Arena *arena);
