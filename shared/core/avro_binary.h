/* The primitives of Avro's binary encoding, for both rows and frames. */
#pragma once

#include "core/buffer.h"

#include <endian.h>

enum { AVRO_LONG_MAX = 10 };

static inline void avro_put_long(ByteBuffer *out, int64_t value)
{
    char *end = buffer_reserve(out, AVRO_LONG_MAX);
    uint64_t zigzag = (uint64_t)value << 1 ^ (uint64_t)(value >> 63);
    for (; zigzag >= 0x80; zigzag >>= 7)
        *end++ = (char)(zigzag | 0x80);
    *end++ = (char)zigzag;
    buffer_end_at(out, end);
}

static inline void avro_put_bytes(ByteBuffer *out, Bytes bytes)
{
    avro_put_long(out, (int64_t)bytes.length);
    buffer_put(out, bytes);
}

static inline void store_little_endian(char *out, uint64_t value, size_t size)
{
    for (size_t i = 0; i < size; i++)
        out[i] = (char)(value >> (8 * i));
}

static inline void buffer_put_little_endian(ByteBuffer *out, uint64_t value, size_t size)
{
    store_little_endian(buffer_reserve(out, size), value, size);
    out->length += size;
}

/* `size` is at most 8. The usual sizes are single loads, even where the compiler cannot see which.
 */
static inline uint64_t load_little_endian(const char *in, size_t size)
{
    uint64_t value = 0;
    if (size == sizeof value) {
        memcpy(&value, in, sizeof value);
        return le64toh(value);
    }
    if (size == sizeof(uint32_t)) {
        uint32_t half;
        memcpy(&half, in, sizeof half);
        return le32toh(half);
    }
    for (size_t i = 0; i < size; i++)
        value |= (uint64_t)(unsigned char)in[i] << (8 * i);
    return value;
}

/* Each takes from the front of `in`, and is false if `in` ends too soon. */
static inline bool avro_take_long(Bytes *in, int64_t *value)
{
    uint64_t zigzag = 0;
    for (int shift = 0; shift < 64 && in->length > 0; shift += 7) {
        unsigned char byte = (unsigned char)*in->data++;
        in->length--;
        zigzag |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            *value = (int64_t)(zigzag >> 1 ^ -(zigzag & 1));
            return true;
        }
    }
    return false;
}

static inline bool avro_take_bytes(Bytes *in, Bytes *bytes)
{
    int64_t length;
    if (!avro_take_long(in, &length) || (uint64_t)length > in->length)
        return false;
    *bytes = (Bytes){in->data, (size_t)length};
    in->data += length;
    in->length -= (size_t)length;
    return true;
}
