/* A connection that reads ranges of a table's key beside the stream. */
#pragma once

#include "runtime/chunker.h"
#include "wal_position.h"

typedef struct Window {
    Lsn start;
    Lsn end;
} Window;

/* Each chunk sets `window`. */
void *chunk_reader_connect(const Options *options, const WalPosition *position, Window *window,
                           Error *error);
void chunk_reader_close(void *reader);

bool chunk_reader_list(void *reader, Arena *arena, SnapshotTable **tables, size_t *count,
                       Error *error);
bool chunk_reader_open(void *reader, Chunk *chunk, Error *error);
bool chunk_reader_end(void *reader, Error *error);
bool chunk_reader_find_key(void *reader, const Chunk *chunk, int64_t offset, json_object **key,
                           Error *error);
bool chunk_reader_read(void *reader, const Chunk *chunk, PartHandler *handle, void *context,
                       Error *error);
