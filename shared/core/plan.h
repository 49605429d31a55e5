/* All that is decided once for each version of a table. */
#pragma once

#include "core/envelope.h"
#include "core/frames.h"
#include "core/program.h"
#include "core/tally.h"

/* What all plans of one stream share. */
typedef struct Planner {
    const Options *options;
    const Connector *connector;
    const char *run_id;
    Writer key_writer;
    Writer value_writer;
    Writer header_writer;
    Writer key_text_writer;
    Writer comparing_writer;
} Planner;

typedef struct PlannedRoute {
    Route route; /* its number is set when it is announced */
    bool announced;
    struct PlannedRoute *next;
} PlannedRoute;

typedef struct HeaderPlan {
    Bytes name;
    Program *value;
} HeaderPlan;

/* A record whose transforms ask about the row. variants.h finds its plan. */
typedef struct OpenRecord {
    RecordDraft draft;
    struct Decision *decisions;
    uint64_t generation;
} OpenRecord;

typedef struct RecordPlan {
    PlannedRoute *route; /* NULL where it is dropped, open or a failure */
    Program *key;        /* NULL where Kafka gets a null, like `value` */
    Program *value;
    HeaderPlan *headers;
    size_t header_count;
    const Shape *timestamp; /* NULL leaves it to the producer */
    /* As before any transform, since a transaction's counts are. NULL for a tombstone. */
    const char *event_topic;
    OpenRecord *open;
    const char *remark;  /* for the log, each time */
    const char *failure; /* why the transforms cannot apply */
} RecordPlan;

typedef struct TablePlan {
    const Planner *planner;
    Arena *arena;
    TableLayout layout;
    const bool *column_is_read;  /* a source need not fill in the other cells */
    const bool *column_is_shown; /* false where the transforms drop or mask it */
    Program *key_text[2];        /* of ROW_BEFORE and ROW_AFTER; NULL without a key */
    Program *row_bytes[2];       /* likewise; NULL unless updates are compared */
    const RecordPlan *records[RECORD_KIND_COUNT];
    PlannedRoute *routes;
    TallyName tally_name;
    struct TablePlan *dead_letters;        /* made at the first failure */
    const struct Reselection *reselection; /* or NULL */
    bool carries_signals;
} TablePlan;

/* `run_id` is a UUID that the host picks for each start. */
Planner planner_new(const Options *options, const Connector *connector, const char *run_id);

/* The plan lives in `arena`, which it goes on using, and refers to `planner` and `table`. NULL
 * where the options do not fit the table. */
TablePlan *plan_new(Arena *arena, const Planner *planner, const Table *table, Error *error);

/* False where the transforms hide a part of it. */
bool plan_shows_key(const TablePlan *plan);

/* For records that belong to no table. `table` has no columns, and names what `source` shows. */
TablePlan *plan_new_bare(Arena *arena, const Planner *planner, const Table *table);

/* With the transforms. The draft's shapes must last as long as the plan. */
const RecordPlan *plan_compile_draft(TablePlan *plan, Arena *scratch, const RecordDraft *draft);

/* What the transforms made of a draft. */
struct Transforming;
RecordPlan *plan_compile_outcome(TablePlan *plan, Arena *scratch, const struct Transforming *work);

void plan_compile_record(TablePlan *plan, RecordKind kind);

/* Compiled at first use, since most tables see only a few kinds. */
static inline const RecordPlan *plan_record(TablePlan *plan, RecordKind kind)
{
    if (!plan->records[kind])
        plan_compile_record(plan, kind);
    return plan->records[kind];
}
