/* Turns each change into its records, as frames or as lines of JSON. */
#pragma once

#include "core/variants.h"

/* What a run of changes shares, such as part of a transaction. */
typedef struct Moment {
    const Cell *source; /* as the Connector's fields index them; they stay as they are meanwhile */
    int64_t source_micros;
    int64_t now_nanos;
} Moment;

typedef struct Change {
    Operation operation;
    const Cell *before; /* a cell for each column, or NULL where the log has no old row */
    Cell *after;        /* unavailable cells are filled in from `before` */
    const Cell *source; /* as the Connector's fields index them */
    Bytes transaction;  /* the id in its transaction block; missing where it has none */
} Change;

typedef struct Encoder {
    Planner planner;
    bool as_lines;
    void (*warn)(const char *message);

    Arena arena;
    const Planner *dead_letter_planner;
    Tally tally;
    Variants variants;

    Arena scratch;
    ByteBuffer key;
    ByteBuffer value;
    ByteBuffer header;
    ByteBuffer headers;
    ByteBuffer free_route_numbers; /* of int32_t */
    int32_t route_count;

    uint64_t moment_count;
    const Cell *moment_source;
    Cell clocks[CLOCK_CELL_COUNT];
} Encoder;

/* Plans for this encoder are made with its `planner`, so it must not move. */
void encoder_init(Encoder *encoder, Allocator allocator, Planner planner, bool as_lines,
                  void (*warn)(const char *message));
void encoder_free(Encoder *encoder);

/* For all changes from here on. */
void encoder_set_moment(Encoder *encoder, const Moment *moment);

/* What `source.snapshot` shows for the rows that are read from here on. */
void encoder_set_marker(Encoder *encoder, const char *marker);

/* Fills in the unavailable cells of `after` from `before`. The next function does so itself. */
void change_recover_unavailable(const TablePlan *plan, const Change *change);

/* Appends all of the change's records to `out`, or on failure none. */
bool encoder_put_change(Encoder *encoder, TablePlan *plan, const Change *change, ByteBuffer *out,
                        Error *error);

/* Appends one record that is not a row's. Its plan reads `change`. False if it is too large, or
 * if a transform fails, which is logged. */
bool encoder_put_record(Encoder *encoder, const RecordPlan *record, const Change *change,
                        ByteBuffer *out);

/* Call before a plan is freed, so that years of DDL do not use up route numbers. */
void encoder_forget_plan(Encoder *encoder, const TablePlan *plan);
