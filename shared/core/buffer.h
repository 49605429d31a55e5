#pragma once

#include "core/memory.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Borrowed bytes. Where a key or value may be missing, NULL data means missing. */
typedef struct Bytes {
    const char *data;
    size_t length;
} Bytes;

static inline Bytes bytes_of_text(const char *text)
{
    return (Bytes){text, strlen(text)};
}

static inline bool bytes_equal(Bytes a, Bytes b)
{
    return a.length == b.length && (a.length == 0 || memcmp(a.data, b.data, a.length) == 0);
}

/* Growing output. `{.allocator = …}` is an empty buffer. */
typedef struct ByteBuffer {
    Allocator allocator;
    char *data;
    size_t length;
    size_t capacity;
} ByteBuffer;

void buffer_grow(ByteBuffer *buffer, size_t room);

/* Returns the end of the contents, with `room` bytes free after it; buffer_end_at() takes in what
 * the caller wrote there. */
static inline char *buffer_reserve(ByteBuffer *buffer, size_t room)
{
    if (room + POISONED_GAP >= buffer->capacity - buffer->length)
        buffer_grow(buffer, room);
    char *end = buffer->data + buffer->length;
    POISON(end, room + POISONED_GAP);
    UNPOISON(end, room);
    return end;
}

static inline void buffer_end_at(ByteBuffer *buffer, const char *end)
{
    buffer->length = (size_t)(end - buffer->data);
}

static inline void buffer_put(ByteBuffer *buffer, Bytes bytes)
{
    char *end = buffer_reserve(buffer, bytes.length);
    if (bytes.length > 0)
        memcpy(end, bytes.data, bytes.length);
    buffer->length += bytes.length;
}

static inline void buffer_put_byte(ByteBuffer *buffer, char byte)
{
    *buffer_reserve(buffer, 1) = byte;
    buffer->length++;
}

static inline void buffer_put_text(ByteBuffer *buffer, const char *text)
{
    buffer_put(buffer, bytes_of_text(text));
}

/* The data is never NULL, so empty contents do not read as missing. */
static inline Bytes buffer_contents(const ByteBuffer *buffer)
{
    return (Bytes){buffer->data ? buffer->data : "", buffer->length};
}

void buffer_format(ByteBuffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The contents as a C string, valid until the next change. */
const char *buffer_text(ByteBuffer *buffer);

/* Moves the contents into `arena`, NUL-terminated, and frees the buffer. */
Bytes buffer_move_to(ByteBuffer *buffer, Arena *arena);

void buffer_free(ByteBuffer *buffer);

/* Empties the buffer, and gives back the memory that an unusually large row made it take. */
static inline void buffer_clear(ByteBuffer *buffer)
{
    buffer->length = 0;
    if (buffer->capacity > (size_t)4 * 1024 * 1024)
        buffer_free(buffer);
}
