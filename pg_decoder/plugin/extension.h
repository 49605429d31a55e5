/* What the extension's SQL functions share. sql/ declares them. */
#pragma once

#include "postgres.h"

#include "utils/relcache.h"

#include "core/options.h"

void extension_require_replication(void);

/* It requires REPLICATION too. */
const Options *extension_parse_config(text *config, Arena *arena);

/* NULL if the table is gone. The lock stays to the end of the transaction. */
Relation extension_open_readable(Oid oid);
