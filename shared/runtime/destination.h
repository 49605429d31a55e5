/* Where a config's records and position go: Kafka, a folder or standard output. */
#pragma once

#include "core/options.h"
#include "runtime/sink.h"

bool destination_is_folder(const Options *options);

/* Adds a line to `error` for each mistake. */
void destination_check(Arena *arena, const Options *options, Error *error);

/* The sink lives as long as `arena`. */
Sink *destination_open(Arena *arena, const Options *options, Error *error);

/* For load() and close() alone. It creates nothing, and keeps no run out. */
Sink *destination_view(Arena *arena, const Options *options, Error *error);
