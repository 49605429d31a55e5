#include "core/buffer.h"

#include <stdarg.h>
#include <stdio.h>

void buffer_grow(ByteBuffer *buffer, size_t room)
{
    size_t capacity = buffer->length + room + buffer->capacity / 2 + 256;
    buffer->data = buffer->allocator.resize(buffer->allocator.context, buffer->data, capacity);
    buffer->capacity = capacity;
}

void buffer_format(ByteBuffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);

    char *end = buffer_reserve(buffer, length + 1);
    va_start(arguments, format);
    vsnprintf(end, length + 1, format, arguments);
    va_end(arguments);
    buffer->length += length;
}

const char *buffer_text(ByteBuffer *buffer)
{
    *buffer_reserve(buffer, 1) = '\0';
    return buffer->data;
}

Bytes buffer_move_to(ByteBuffer *buffer, Arena *arena)
{
    Bytes moved = {arena_copy(arena, buffer->data, buffer->length), buffer->length};
    buffer_free(buffer);
    return moved;
}

void buffer_free(ByteBuffer *buffer)
{
    if (buffer->data)
        buffer->allocator.release(buffer->allocator.context, buffer->data);
    *buffer = (ByteBuffer){.allocator = buffer->allocator};
}
