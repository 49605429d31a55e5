/* Config files and flags to one list of properties. */
#pragma once

#include "core/properties.h"

enum { RANK_WORKER, RANK_CONNECTOR, RANK_FLAG };

/* Adds the files' properties to those of the flags, which `properties` holds, and fills in
 * ${env:…} and ${file:…}. `worker_path` may be NULL. */
bool config_load(Arena *arena, const char *path, const char *worker_path, Properties *properties,
                 Error *error);
