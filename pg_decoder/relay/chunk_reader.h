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
void chunk_reader_close(void *own);

bool chunk_reader_list(void *own, Arena *arena, SnapshotTable **tables, size_t *count,
                       Error *error);
bool chunk_reader_open(void *own, Chunk *chunk, Error *error);
bool chunk_reader_end(void *own, Error *error);
bool chunk_reader_find_key(void *own, const Chunk *chunk, int64_t offset, json_object **key,
                           Error *error);
bool chunk_reader_read(void *own, const Chunk *chunk, PartHandler *handle, void *context,
                       Error *error);
