/* PostgreSQL as a source: the streaming replication protocol, carrying the plugin's frames. */
#pragma once

#include "runtime/chunker.h"

extern const Link WAL_LINK;
extern const Snapshotter WAL_SNAPSHOTTER;
extern const Chunker WAL_CHUNKER;

Source *wal_source_create(Arena *arena, const Options *options, bool until_caught_up);
