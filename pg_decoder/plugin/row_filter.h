/* A publication's WHERE clause. The server allows only its own immutable functions there, and for
 * updates and deletes only the columns of the replica identity. */
#pragma once

#include "postgres.h"

#include "access/htup.h"
#include "nodes/nodes.h"
#include "utils/relcache.h"

typedef struct RowFilter RowFilter;

/* `clause` names the columns of `described`. The filter lives in the current memory context. */
RowFilter *row_filter_new(Node *clause, Relation described, Relation relation);

/* `older` has the large values that `row` leaves out as unchanged, and may be NULL. */
bool row_filter_admits(RowFilter *filter, HeapTuple row, HeapTuple older);
