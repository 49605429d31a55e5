/* Where each part of a key or value comes from. Shapes exist only while a plan is compiled, so
 * rewriting one costs nothing for each row. */
#pragma once

#include "core/mapping.h"

/* The arrays of cells that an event is made of. The steady ones serve many changes. */
typedef enum RowId {
    ROW_BEFORE,
    ROW_AFTER,
    ROW_CHANGE_SOURCE,
    ROW_TRANSACTION, /* one cell: the event's place in its transaction */
    ROW_MOMENT_SOURCE,
    ROW_CLOCKS,
    ROW_COUNT,
    ROW_FIRST_STEADY = ROW_MOMENT_SOURCE,
} RowId;

/* What a transform does to a value of each row, once its mapping has converted it. */
typedef struct Rewrite {
    /* Changes the value in place. Returns NULL, or why it cannot and what to do. */
    const char *(*apply)(const struct Rewrite *rewrite, Cell *value, Arena *scratch);
    const void *context;
    int64_t number;
    const Schema *from;
    const Schema *to;
    bool takes_null;       /* otherwise NULL stays NULL */
    bool hides;            /* the value cannot be told from the result */
    const char *transform; /* these two are for messages */
    const char *field;
    const struct Rewrite *earlier;
} Rewrite;

/* Applies the earlier ones too. Returns NULL, or a sentence on the failure. */
const char *rewrite_apply(const Rewrite *rewrite, Cell *value, Arena *scratch);

typedef enum ShapeKind { SHAPE_CONSTANT, SHAPE_CELL, SHAPE_STRUCT } ShapeKind;

typedef struct Shape {
    ShapeKind kind;
    const Schema *schema;
    Cell constant;
    RowId row;
    size_t index;
    const Mapping *mapping;      /* NULL for a cell that needs no conversion */
    const Rewrite *rewrite;      /* the last of a cell's, or NULL */
    const struct Shape **fields; /* one for each field of the schema */
} Shape;

const Shape *shape_of_constant(Arena *arena, const Schema *schema, Cell value);

/* A program goes on using `schema` and `mapping`, so they must outlive `arena`. */
const Shape *shape_of_cell(Arena *arena, const Schema *schema, RowId row, size_t index,
                           const Mapping *mapping);

/* Builds a struct's schema and its shape together. */
typedef struct StructShape {
    Arena *arena;
    Schema *schema;
    Shape *shape;
} StructShape;

StructShape struct_shape_begin(Arena *arena, const char *name, int version, bool optional);
void struct_shape_add(StructShape *parent, const char *name, const Shape *field);
