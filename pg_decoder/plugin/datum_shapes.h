/* The built-in geometric types. */
#pragma once

#include "datum.h"

ReadDatum read_point, read_box, read_segment, read_path, read_polygon, read_circle, read_line;

/* What Debezium puts in a required column of this type that an old row leaves out, or NULL if a
 * zeroed cell says it. */
const Cell *shape_zero(ReadDatum *read, ColumnType type, Arena *arena);
