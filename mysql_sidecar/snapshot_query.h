/* The SQL that reads a part. A bound is a value of the key's first column, in digits or in hex. A
 * part has the rows above `from`, up to and with `to`. */
#pragma once

#include "runtime/snapshotter.h"
#include "table_version.h"

/* NULL where the table cannot be split. */
const DescribedColumn *snapshot_query_split_column(const Description *description);

/* It gives the part's `to`, or no row. */
const char *snapshot_query_bound(Arena *arena, const Part *part);

/* The same without a scan, for a large table whose key is one integer; NULL for another. It gives
 * NULL for the last part, and no row where the key has too many gaps. */
const char *snapshot_query_dense_bound(Arena *arena, const Part *part);

/* What follows FROM. */
const char *snapshot_query_source(Arena *arena, const Part *part);

const char *snapshot_query_column(Arena *arena, const DescribedColumn *column);
