/* What a column becomes in an event: its schema, and the conversion of each cell. Everything that
 * the *.mode options decide is behind this header, for every source. */
#pragma once

#include "core/options.h"
#include "core/schema.h"
#include "core/table.h"

typedef struct Mapping Mapping;

/* Gets a value, a NaN or an infinity. Returns NULL, or why the schema cannot carry the cell and
 * which setting can. Bytes that it makes live in `scratch`. */
typedef const char *Converter(const Mapping *mapping, const Cell *cell, Cell *value,
                              Arena *scratch);

struct Mapping {
    const Options *options;
    const Column *column;
    Schema *schema;
    Converter *convert; /* NULL where the cell is already the value */
    Converter *rewrite; /* a mask: gets what `convert` made, or NULL */
    const MaskRule *mask;
    const Mapping *element; /* of an array */
    bool keeps_zero_dates;  /* `convert` takes them too */
    int64_t per_second;     /* the unit of a time */
    int32_t scale;          /* of a decimal */
    bool may_round;
    Cell filler;      /* for CELL_OMITTED and CELL_ZERO_DATE */
    Cell omission;    /* if it is CELL_UNREADABLE, CELL_OMITTED fails and gets no filler */
    Cell placeholder; /* for CELL_UNAVAILABLE; itself CELL_UNREADABLE where the type has none */
};

/* NULL where the options leave the column's type out. */
Mapping *mapping_new(Arena *arena, const Options *options, const Column *column);

/* Converts a cell in any state to a value or NULL. Returns NULL, or the reason for a failure. */
const char *mapping_apply(const Mapping *mapping, const Cell *cell, Cell *value, Arena *scratch);
