/* One round of a snapshot: the workers' messages as one sequence, with each row's marker. */
#pragma once

#include "runtime/notifications.h"
#include "runtime/snapshot_progress.h"

typedef struct Reading Reading;

/* Opens the source's readers. NULL on failure. */
Reading *reading_open(const Snapshotter *snapshotter, Source *source, const Options *options,
                      SnapshotProgress *progress, bool sets_start, Error *error);
bool reading_start(Reading *reading, Notifications *notifications, Error *error);
void reading_close(Reading *reading);

/* As a Source's read(). READ_CAUGHT_UP means that the round is over. */
ReadResult reading_next(Reading *reading, Bytes *message, Error *error);

/* The last message has been handed on, so the progress may pass it. */
void reading_accept(Reading *reading);

bool reading_is_incomplete(const Reading *reading);
int reading_descriptor(const Reading *reading);

/* As in Source. Such a point lies between two parts. */
bool reading_reach_exact_point(Reading *reading);
