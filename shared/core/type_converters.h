/* Debezium's built-in `converters`, whose properties start with a name that the user chooses. */
#pragma once

#include "core/properties.h"
#include "core/table.h"

typedef struct TypeConverters {
    struct TypeConverter *items;
    size_t count;
} TypeConverters;

/* Returns the properties that belong to no converter, and adds the others to `shaping`. Where
 * `converters` is NULL they are only set aside. Adds a line to `error` for each mistake. */
Properties type_converters_parse(Arena *arena, const Properties *given, TypeConverters *converters,
                                 Properties *shaping, Error *error);

/* Lets the first converter that selects the column change it. */
bool type_converters_apply(Arena *arena, const TypeConverters *converters, const Table *table,
                           Column *column, Error *error);
