/* Whether another Avro schema reads our bytes as our own does, or can follow it in a subject. */
#pragma once

#include "core/memory.h"

#include <stdbool.h>

/* NULL if the two texts have the same encoding and meaning: field names and order, types, the order
 * of unions, logical types and the scale of decimals. Defaults, docs and the names of a table's
 * records may differ. Otherwise a clause that names the first field that differs. */
const char *schema_difference(Arena *arena, const char *ours, const char *theirs);

/* Clauses that name each column that keeps ours from reading data written with theirs, or the other
 * way round. NULL if there is none. */
const char *schema_faults(Arena *arena, const char *ours, const char *theirs, bool ours_reads);

/* With its namespace. Empty unless the schema is a record. */
const char *schema_record_name(Arena *arena, const char *schema);
