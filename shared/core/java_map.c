#include "core/java_map.h"

#include "core/utf8.h"

uint32_t java_string_hash(Bytes text)
{
    uint32_t hash = 0;
    while (text.length > 0) {
        uint16_t units[2];
        int count = utf8_take_units(&text, units);
        for (int i = 0; i < count; i++)
            hash = hash * 31 + units[i];
    }
    return hash;
}

static size_t bucket_of(uint32_t hash, size_t bucket_count)
{
    return (hash ^ hash >> 16) & (bucket_count - 1);
}

const size_t *java_map_order(Arena *arena, const uint32_t *hashes, size_t count)
{
    size_t bucket_count = 16;
    while (count > bucket_count / 4 * 3)
        bucket_count *= 2;
    size_t *starts = ARENA_NEW(arena, size_t, bucket_count + 1);
    for (size_t i = 0; i < count; i++)
        starts[bucket_of(hashes[i], bucket_count) + 1]++;
    for (size_t bucket = 1; bucket < bucket_count; bucket++)
        starts[bucket] += starts[bucket - 1];
    size_t *order = arena_take(arena, count * sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[starts[bucket_of(hashes[i], bucket_count)]++] = i;
    return order;
}
