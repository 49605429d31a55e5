/* A source that sends the rows that exist, where snapshot.mode asks for them, before its changes.
 */
#pragma once

#include "runtime/notifications.h"
#include "runtime/snapshotter.h"

/* It lives as long as `arena`. */
Source *snapshot_source_new(Arena *arena, const Options *options, Source *stream,
                            const Snapshotter *snapshotter, Notifications *notifications);

bool snapshot_source_is_streaming(const Source *source);

/* Those of the blocking snapshot under way, or NULL. */
json_object *snapshot_source_blocking_tables(const Source *source);

/* Puts a blocking snapshot in the position, for the next connection to take. It takes over
 * `tables`, which has each one's statement, or null, by its name. */
void snapshot_source_schedule(Source *source, json_object *tables);
