/* What the options ask of single columns: other keys, masks, and declared types in schemas. */
#pragma once

#include "core/mapping.h"

/* Gives the table the key that message.key.columns names for it, if any. It reads only names. */
bool column_rules_choose_key(Arena *arena, const Options *options, Table *table, Error *error);

/* The mapping of a column in a value, given the one that it has in a key. NULL on failure. */
const Mapping *column_rules_apply(Arena *arena, const Table *table, const Mapping *plain,
                                  Error *error);
