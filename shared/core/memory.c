#include "core/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { FIRST_CHUNK_SIZE = 2048, LARGEST_KEPT_CHUNK_SIZE = 64 * 1024 };

typedef struct ArenaChunk {
    struct ArenaChunk *older;
    size_t size;
    size_t total; /* with the older ones */
    char data[];
} ArenaChunk;

void arena_grow(Arena *arena, size_t size)
{
    size_t chunk_size = arena->chunks ? arena->chunks->size * 2 : FIRST_CHUNK_SIZE;
    if (chunk_size > LARGEST_KEPT_CHUNK_SIZE)
        chunk_size = LARGEST_KEPT_CHUNK_SIZE;
    if (chunk_size < size)
        chunk_size = size;
    ArenaChunk *chunk =
        arena->allocator.resize(arena->allocator.context, NULL, sizeof *chunk + chunk_size);
    chunk->older = arena->chunks;
    chunk->size = chunk_size;
    chunk->total = arena_size(arena) + chunk_size;
    arena->chunks = chunk;
    arena->next = chunk->data;
    arena->left = chunk_size;
    POISON(arena->next, arena->left);
}

void *arena_take_zeroed(Arena *arena, size_t size)
{
    return memset(arena_take(arena, size), 0, size);
}

char *arena_copy(Arena *arena, const void *data, size_t length)
{
    char *copy = arena_take(arena, length + 1);
    if (length > 0)
        memcpy(copy, data, length);
    copy[length] = '\0';
    return copy;
}

char *arena_copy_text(Arena *arena, const char *text)
{
    return arena_copy(arena, text, strlen(text));
}

char *arena_format(Arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);

    char *text = arena_take(arena, size);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void *arena_extend(Arena *arena, void *items, size_t count, size_t item_size)
{
    /* The capacity is the next power of two, so it need not be stored. */
    if ((count & (count - 1)) != 0)
        return items;
    void *larger = arena_take_zeroed(arena, (count ? count * 2 : 1) * item_size);
    return count ? memcpy(larger, items, count * item_size) : larger;
}

size_t arena_size(const Arena *arena)
{
    return arena->chunks ? arena->chunks->total : 0;
}

static void release_chunks(Arena *arena, ArenaChunk *chunk)
{
    while (chunk) {
        ArenaChunk *older = chunk->older;
        arena->allocator.release(arena->allocator.context, chunk);
        chunk = older;
    }
}

void arena_reset(Arena *arena)
{
    ArenaChunk *newest = arena->chunks;
    if (!newest || newest->size > LARGEST_KEPT_CHUNK_SIZE) {
        arena_free(arena);
        return;
    }
    if (newest->older)
        release_chunks(arena, newest->older);
    newest->older = NULL;
    newest->total = newest->size;
    arena->next = newest->data;
    arena->left = newest->size;
    POISON(arena->next, arena->left);
}

void arena_free(Arena *arena)
{
    release_chunks(arena, arena->chunks);
    *arena = (Arena){.allocator = arena->allocator};
}
