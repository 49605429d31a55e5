/* What each of the server's types is to core, and how its values are read. */
#pragma once

#include "datum.h"

#include "nodes/pg_list.h"

typedef struct TypeLookup {
    Arena *arena;
    List *user_types; /* gains the OID of each enum, domain or other type that may change */
} TypeLookup;

/* Sets all that the type says of the column. A domain's NOT NULL clears `nullable`. The reader
 * lives as long as the current memory context. */
void column_type_describe(TypeLookup *lookup, Oid type, int32 typmod, Column *column,
                          DatumReader *reader);

/* The same, but the column is sent as if its type were unknown. */
void column_type_describe_text_form(TypeLookup *lookup, Oid type, int32 typmod, Column *column,
                                    DatumReader *reader);
