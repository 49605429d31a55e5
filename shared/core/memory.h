/* Core takes all its memory from its host, because inside PostgreSQL an error may jump over any
 * frame of ours and only the server's memory contexts would notice. */
#pragma once

#include "core/poison.h"

#include <stddef.h>

/* resize() never returns NULL: a host that runs out of memory leaves by its own means. */
typedef struct Allocator {
    void *(*resize)(void *context, void *block, size_t size);
    void (*release)(void *context, void *block);
    void *context;
} Allocator;

/* Many small allocations with one lifetime. `{.allocator = …}` is an empty arena. */
typedef struct Arena {
    Allocator allocator;
    struct ArenaChunk *chunks;
    char *next;
    size_t left;
} Arena;

void arena_grow(Arena *arena, size_t size);

/* Uninitialized, and aligned for any of our types. */
static inline void *arena_take(Arena *arena, size_t size)
{
    size_t taken = (size | 7) + 1 + POISONED_GAP;
    if (taken > arena->left)
        arena_grow(arena, taken);
    void *block = arena->next;
    arena->next += taken;
    arena->left -= taken;
    UNPOISON(block, size);
    return block;
}

void *arena_take_zeroed(Arena *arena, size_t size);
#define ARENA_NEW(arena, type, count) ((type *)arena_take_zeroed(arena, sizeof(type) * (count)))

/* The copy ends in a NUL that `length` does not count. */
char *arena_copy(Arena *arena, const void *data, size_t length);
char *arena_copy_text(Arena *arena, const char *text);
char *arena_format(Arena *arena, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Returns `items`, moved if need be, with room for one more than `count`. */
void *arena_extend(Arena *arena, void *items, size_t count, size_t item_size);
#define ARENA_PUSH(arena, items, count) \
    ((items) = arena_extend(arena, items, count, sizeof *(items)), &(items)[(count)++])

/* The bytes that it has taken from its allocator. */
size_t arena_size(const Arena *arena);

/* Keeps one ordinary chunk, so that an arena reset for each row allocates nothing. */
void arena_reset(Arena *arena);
void arena_free(Arena *arena);

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
