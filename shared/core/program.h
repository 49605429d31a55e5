/* A shape flattened for one writer: runs of constant bytes, each followed by one cell. */
#pragma once

#include "core/shape.h"
#include "core/writer.h"

typedef struct Program Program;

#define CHANGE_IS_TOO_LARGE \
    "the change takes more than the limit of 512 MiB. Leave its largest column out with " \
    "column.exclude.list."

/* Decides about a cell that could not be converted. False ends the run. True writes NULL instead,
 * or the default of a required field. Only JSON can do without one. Where a transform failed or the
 * output is too large, `mapping` is NULL, `reason` is a sentence, and the run ends. */
typedef bool FailureHandler(void *context, const Mapping *mapping, const char *reason);

typedef struct ProgramInput {
    const Cell *rows[ROW_COUNT];
    uint64_t moment; /* not 0; while it stays the same, so do the steady rows */
    Arena *scratch;
    FailureHandler *on_failure;
    void *context;
} ProgramInput;

/* The program keeps nothing of `shape` but the schemas, mappings and rewrites of its cells. It goes
 * on using `arena`. */
Program *program_compile(Arena *arena, Arena *scratch, const Writer *writer, const Shape *shape);

/* Appends to `out`. False if the failure handler said so. */
bool program_run(Program *program, const ProgramInput *input, ByteBuffer *out);

/* Whether the last run wrote nothing because the result is Kafka's null. */
bool program_gave_null(const Program *program);

/* The value of a shape that is no struct, without a program. False if the failure handler said so.
 */
bool program_evaluate(const Shape *shape, const ProgramInput *input, Cell *value);
