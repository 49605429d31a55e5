/* One version of a table: its description for core, and the way from its tuples to cells. */
#pragma once

#include "postgres.h"

#include "access/htup.h"
#include "utils/relcache.h"

#include "capture.h"
#include "datum.h"
#include "row_filter.h"

typedef struct SourceTable {
    Table table;
    int *attributes; /* for each column, its index in the tuple */
    DatumReader *readers;
    RowFilter *filter; /* or NULL */
    bool logs_whole_old_row;
    List *user_types; /* the OIDs of the enums and domains that the description depends on */

    int width; /* of a tuple, for which the next two have room */
    Datum *values;
    bool *nulls;
} SourceTable;

/* Fills in all but the database, in `arena` and the current memory context. */
void source_table_describe(SourceTable *source, const Options *options, const Capture *capture,
                           Relation relation, Arena *arena);

/* Fills the cells that `wanted` marks. */
void source_table_read(SourceTable *source, TupleDesc descriptor, HeapTuple tuple, bool is_old,
                       const bool *wanted, Cell *cells, Reading *reading);
