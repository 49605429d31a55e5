/* Whether another Avro schema reads our bytes as our own does. */
#pragma once

#include "core/memory.h"

/* NULL if the two texts have the same encoding and meaning: field names and order, types, the order
 * of unions, logical types and the scale of decimals. Defaults, docs and the names of a table's
 * records may differ. Otherwise a clause that names the first field that differs. */
const char *schema_difference(Arena *arena, const char *ours, const char *theirs);
