/* Writes well-known binary, the lowest byte of each number first. */
#pragma once

#include "core/avro_binary.h"

typedef enum WkbType { WKB_POINT = 1, WKB_LINE_STRING, WKB_POLYGON, WKB_COLLECTION = 7 } WkbType;

static inline void wkb_put_count(ByteBuffer *out, size_t count)
{
    buffer_put_little_endian(out, count, sizeof(uint32_t));
}

static inline void wkb_put_header(ByteBuffer *out, WkbType type)
{
    buffer_put_byte(out, 1);
    wkb_put_count(out, type);
}

static inline void wkb_put_point(ByteBuffer *out, double x, double y)
{
    uint64_t bits[2];
    memcpy(bits, (double[]){x, y}, sizeof bits);
    buffer_put_little_endian(out, bits[0], sizeof *bits);
    buffer_put_little_endian(out, bits[1], sizeof *bits);
}

static inline Bytes wkb_of_point(Arena *arena, double x, double y)
{
    ByteBuffer wkb = {.allocator = arena->allocator};
    wkb_put_header(&wkb, WKB_POINT);
    wkb_put_point(&wkb, x, y);
    return buffer_move_to(&wkb, arena);
}
