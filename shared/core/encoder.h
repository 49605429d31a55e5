/* Turns each change into its records, as frames or as lines of JSON. */
#pragma once

#include "core/plan.h"
#include "core/schema_change.h"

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
} Change;

typedef struct Encoder {
    Planner planner;
    bool as_lines;
    void (*warn)(const char *message);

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

/* Appends all of the change's records to `out`, or on failure none. */
bool encoder_put_change(Encoder *encoder, TablePlan *plan, const Change *change, ByteBuffer *out,
                        Error *error);

/* `source_table` is what the source block shows as the table, and may be NULL. */
void encoder_put_schema_change(Encoder *encoder, const char *database, const char *source_table,
                               const SchemaChange *change, const Cell *source, ByteBuffer *out);

/* Call before a plan is freed, so that years of DDL do not use up route numbers. */
void encoder_forget_plan(Encoder *encoder, const TablePlan *plan);
