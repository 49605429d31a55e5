/* The SELECT behind a part of a snapshot. The executor runs it, so grants and policies apply. */
#pragma once

#include "source_table.h"

/* For blocks, -1 is the table's end. With `statement` they do not count. */
typedef struct PartRequest {
    int64 first_block;
    int64 end_block;
    const char *statement;
    const char *condition; /* of an incremental snapshot, or NULL */
} PartRequest;

/* It names only the columns that `wanted` marks. */
char *snapshot_query_text(const SourceTable *source, const bool *wanted, const Capture *capture,
                          Relation relation, PartRequest request);

/* From here on `source` reads the query's rows. A column that they lack is no longer wanted, and
 * its cell is left out. */
void snapshot_query_bind(SourceTable *source, bool *wanted, Cell *cells, Relation relation,
                         TupleDesc result);
