#pragma once

#include "postgres.h"

#include "access/xlogdefs.h"
#include "nodes/pg_list.h"

#include "core/options.h"

typedef struct PluginOptions {
    Options options;
    bool for_relay;
    bool as_lines;
    XLogRecPtr last_commit;
    XLogRecPtr unfinished_commit;
    uint64 delivered_changes; /* of that transaction */
    TransactionId adopted_xid;
    XLogRecPtr adopted_position;
    uint64 adopted_count;
    bool wants_survey;
} PluginOptions;

/* They come from any role with REPLICATION, so they name no files and expand no variables. */
void plugin_options_parse(List *definitions, PluginOptions *parsed, Arena *arena);
