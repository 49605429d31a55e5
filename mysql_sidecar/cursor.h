/* Reads bytes that came from a network. Reading past the end gives zeros and sets `failed`, so a
 * parser checks once, before it trusts what it read. */
#pragma once

#include "core/avro_binary.h"

typedef struct Cursor {
    Bytes rest;
    bool failed;
} Cursor;

static inline Cursor cursor_on(Bytes bytes)
{
    return (Cursor){bytes, false};
}

static inline Bytes cursor_take(Cursor *cursor, uint64_t count)
{
    Bytes taken = {cursor->rest.data, count};
    if (count > cursor->rest.length) {
        cursor->failed = true;
        cursor->rest.length = taken.length = 0;
    }
    cursor->rest.data += taken.length;
    cursor->rest.length -= taken.length;
    return taken;
}

static inline uint64_t bytes_little_endian(Bytes bytes)
{
    return load_little_endian(bytes.data, bytes.length);
}

static inline uint64_t bytes_big_endian(Bytes bytes)
{
    uint64_t value = 0;
    for (size_t i = 0; i < bytes.length; i++)
        value = value << 8 | (unsigned char)bytes.data[i];
    return value;
}

/* `size` is at most 8. */
static inline uint64_t cursor_number(Cursor *cursor, size_t size)
{
    return bytes_little_endian(cursor_take(cursor, size));
}

static inline unsigned cursor_byte(Cursor *cursor)
{
    return (unsigned)cursor_number(cursor, 1);
}

/* The protocol's length-encoded integer. */
static inline uint64_t cursor_packed(Cursor *cursor)
{
    unsigned first = cursor_byte(cursor);
    return first < 252 ? first : cursor_number(cursor, first == 252 ? 2 : first == 253 ? 3 : 8);
}

static inline Bytes cursor_packed_bytes(Cursor *cursor)
{
    return cursor_take(cursor, cursor_packed(cursor));
}

static inline bool bit_is_set(Bytes bitmap, size_t index)
{
    return index / 8 < bitmap.length &&
           ((unsigned char)bitmap.data[index / 8] >> index % 8 & 1) != 0;
}

static inline int64_t sign_extend(uint64_t bits, size_t size)
{
    unsigned unused = (unsigned)(64 - 8 * size) & 63;
    return (int64_t)(bits << unused) >> unused;
}
