/* A shape flattened for one writer: runs of constant bytes, each followed by one cell. */
#pragma once

#include "core/shape.h"
#include "core/writer.h"

typedef struct Program Program;

/* Decides about a cell that could not be converted. False ends the run. True writes NULL instead,
 * or the default of a required field. Only JSON can do without one. */
typedef bool FailureHandler(void *context, const Mapping *mapping, const char *reason);

typedef struct ProgramInput {
    const Cell *rows[ROW_COUNT];
    uint64_t moment; /* not 0; while it stays the same, so do the steady rows */
    Arena *scratch;
    FailureHandler *on_failure;
    void *context;
} ProgramInput;

/* The program keeps nothing of `shape` but the schemas of its cells and their mappings. It goes on
 * using `arena`. */
Program *program_compile(Arena *arena, Arena *scratch, const Writer *writer, const Shape *shape);
Program *program_of_constant(Arena *arena, Bytes bytes);

/* Appends to `out`. False if the failure handler said so. */
bool program_run(Program *program, const ProgramInput *input, ByteBuffer *out);
