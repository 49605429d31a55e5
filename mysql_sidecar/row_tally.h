/* Counts the rows of a rows event from its table map alone, which need not name the columns. */
#pragma once

#include "event_bodies.h"
#include "table_map.h"

typedef struct RowTally {
    int64_t count;
    bool has_more;       /* after those counted */
    bool last_moves_key; /* an update that may change the key */
} RowTally;

/* Stops after `limit` rows. False for an event that is malformed, or holds edits of JSON. */
bool row_tally_take(Arena *scratch, const Event *event, RowsKind kind, const TableMap *map,
                    int64_t limit, RowTally *tally);
