/* What the include and exclude lists let through. */
#pragma once

#include "core/options.h"

Match selection_has_table(const Options *options, const char *schema, const char *table,
                          Arena *scratch, Error *error);
Match selection_has_column(const Options *options, const char *schema, const char *table,
                           const char *column, Arena *scratch, Error *error);
