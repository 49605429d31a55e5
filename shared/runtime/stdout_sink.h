/* Standard output. What is written counts as acknowledged, and the position is kept in a file. */
#pragma once

#include "core/options.h"
#include "runtime/sink.h"

/* Of the file beside the position in which the `snapshot` command leaves its requests. */
#define SIGNALS_ENDING "signals"

/* The sink lives as long as `arena`. */
Sink *stdout_sink_open(Arena *arena, const Options *options, Error *error);

const char *stdout_sink_position_path(Arena *arena, const Options *options, Error *error);
