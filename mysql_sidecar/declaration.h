/* The catalog's spelling of types, in two other forms. */
#pragma once

#include "core/schema_change.h"
#include "description.h"
#include "table_map.h"

/* A description as Debezium's schema-change records spell it. */
DeclaredTable declaration_of(Arena *arena, const Description *description, bool is_mariadb);

/* For a record that no table map comes with. It gives the table's schemas, but cannot read rows. */
TableMap declaration_as_map(Arena *arena, const Description *description);
