/* The SQL that finds a chunk's bounds and rows. */
#pragma once

#include "description.h"
#include "runtime/chunker.h"

typedef struct ChunkKey {
    const DescribedColumn **columns;
    size_t count;
} ChunkKey;

/* It has no columns where the table has no key whose ranges can be asked for. */
ChunkKey chunk_query_key(const Chunk *chunk, const Description *description);

const char *chunk_query_condition(const Chunk *chunk, ChunkKey key);

/* It gives the parts of the bound between commas, or no row. */
const char *chunk_query_bound(const Chunk *chunk, ChunkKey key, int64_t offset);
