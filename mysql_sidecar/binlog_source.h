/* MySQL or MariaDB as a source: events from the binlog, as frames. */
#pragma once

#include "runtime/chunker.h"

Source *binlog_source_create(Arena *arena, const Options *options, bool until_caught_up);

extern const Link BINLOG_LINK;
extern const Snapshotter BINLOG_SNAPSHOTTER;
extern const Chunker BINLOG_CHUNKER;
