/* A connection that reads tables through the extension's functions. */
#pragma once

#include "connection.h"
#include "runtime/snapshotter.h"
#include "wal_position.h"

/* Connects the round's readers, and makes sure that the extension is there. */
bool snapshot_readers_connect(Round *round, const Options *options, const char *config,
                              Error *error);

/* Puts them all under the exported `snapshot`, or with NULL under one of now. Then lists and locks
 * the tables. `position` is what the rows show as theirs. */
bool snapshot_readers_begin(Round *round, const char *snapshot, Lsn position, Error *error);

bool snapshot_reader_split(void *reader, Part *part, Arena *arena, Error *error);
bool snapshot_reader_read(void *reader, const Part *part, PartHandler *handle, void *context,
                          Error *error);
void snapshot_reader_interrupt(void *reader);
void snapshot_reader_close(void *reader);
