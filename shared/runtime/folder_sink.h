/* `--output DIR`: files of records, exactly once, with the position in the same folder. */
#pragma once

#include "core/options.h"
#include "runtime/sink.h"

/* Adds a line to `error` for each mistake. */
void folder_sink_check_options(const Options *options, Error *error);

/* It touches nothing before its claim. The sink lives as long as `arena`. */
Sink *folder_sink_open(Arena *arena, const Options *options);

/* Where the `snapshot` command leaves its requests. */
const char *folder_sink_mailbox_path(Arena *arena, const Options *options);
