/* The catalog's spelling of types, in other forms. */
#pragma once

#include "charsets.h"
#include "core/schema_change.h"
#include "description.h"
#include "table_map.h"

typedef struct Dialect {
    bool is_mariadb;
    bool has_comments;
} Dialect;

/* A description as Debezium's schema-change records spell it. */
DeclaredTable declaration_of(Arena *arena, const Description *description, Dialect dialect);

/* Where `described` is NULL, the type is as far as the log shows it. `charset` is the logged one.
 */
DeclaredType declaration_of_column(Arena *arena, const DescribedColumn *described,
                                   const LoggedColumn *logged, const Charset *charset,
                                   Dialect dialect);

/* For a record that no table map comes with. It gives the table's schemas, but cannot read rows. */
TableMap declaration_as_map(Arena *arena, const Description *description);
