/* Whether a table is captured, and under which name: the lists, the publication and partitions. */
#pragma once

#include "postgres.h"

#include "access/attnum.h"
#include "catalog/pg_class.h"
#include "nodes/bitmapset.h"
#include "nodes/nodes.h"

#include "core/options.h"

typedef struct Capture {
    unsigned published; /* a bit for each Operation that pgoutput would send to Debezium */
    bool is_captured;
    Oid described;      /* the table itself, or the root that its rows are sent under */
    const char *schema; /* of that one, like the rest */
    const char *name;
    Bitmapset *columns; /* NULL for all */
    Node *row_filter;   /* or NULL */
} Capture;

/* In `arena` and the current memory context. It locks no table. The new heap of a rewrite counts as
 * its table. */
Capture capture_decide(const Options *options, Form_pg_class relation, Arena *arena);

static inline bool capture_has_column(const Capture *capture, AttrNumber number)
{
    return !capture->columns || bms_is_member(number, capture->columns);
}
