/* What a snapshot has delivered, in the form that is stored. A table goes by 64 bits of a hash of
 * its identity, so that tens of thousands fit in one record. */
#pragma once

#include "runtime/json.h"
#include "runtime/snapshotter.h"

/* `{0}` has nothing. */
typedef struct SnapshotProgress {
    json_object *done;  /* a member for each table that is whole */
    json_object *begun; /* for each other that has a start delivered: its version, and the bound */
    json_object *only;  /* of a blocking snapshot: each table's statement, or null, by its name */
} SnapshotProgress;

void progress_load(SnapshotProgress *progress, json_object *stored);
json_object *progress_to_json(const SnapshotProgress *progress);
void progress_free(SnapshotProgress *progress);

bool progress_is_empty(const SnapshotProgress *progress);

/* Where reading goes on, or NULL for the start. Good until the table's next change. */
const char *progress_bound(const SnapshotProgress *progress, const SnapshotTable *table);

/* All before `bound` is delivered. NULL is the table's end. */
void progress_advance(SnapshotProgress *progress, const SnapshotTable *table, const char *bound);
