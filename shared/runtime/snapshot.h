/* A source that sends the rows that exist, where snapshot.mode asks for them, before its changes.
 */
#pragma once

#include "runtime/snapshotter.h"

/* It lives as long as `arena`. */
Source *snapshot_source_new(Arena *arena, const Options *options, Source *stream,
                            const Snapshotter *snapshotter);
