/* Holds the config's patterns against the tables that exist, since a misspelt one would silently
 * capture nothing, or hide nothing. */
#pragma once

#include "core/options.h"

typedef struct Census Census;

/* It lives as long as `arena`. */
Census *census_new(Arena *arena, const Options *options);

/* False if the source may leave out census_add_column(). */
bool census_needs_columns(const Census *census);

void census_add_table(Census *census, const char *schema, const char *table);
void census_add_column(Census *census, const char *schema, const char *table, const char *column);

/* Logs each pattern that matched nothing. Fails where a transform or the guardrail says so. */
bool census_report(const Census *census, Error *error);
