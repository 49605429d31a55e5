/* Debezium keeps maps in Java's HashMap, whose order shows in its JSON. */
#pragma once

#include "core/buffer.h"

uint32_t java_string_hash(Bytes text);

/* The indexes of `count` keys, which are given in the order of insertion, in the map's order. */
const size_t *java_map_order(Arena *arena, const uint32_t *hashes, size_t count);
