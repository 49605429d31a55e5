/* The families of types that mapping.c hands on. Each function sets `schema` and `convert`. */
#pragma once

#include "core/mapping.h"

void map_decimal(Arena *arena, Mapping *mapping);
void map_unsigned(Arena *arena, Mapping *mapping);
void map_temporal(Arena *arena, Mapping *mapping);
void map_structured(Arena *arena, Mapping *mapping);
void map_geometry(Arena *arena, Mapping *mapping);
void map_vector(Arena *arena, Mapping *mapping);
void map_text_map(Arena *arena, Mapping *mapping);
void map_converted(Arena *arena, Mapping *mapping);

/* enable.time.adjuster reads the years below 100 as two-digit years. */
int64_t adjusted_days(const Mapping *mapping, int64_t days);

/* Debezium's filler for a structured timestamp names no zone. */
void structured_forget_zone(Arena *arena, Cell *value);

/* What stands for a value that the log does not repeat. */
Cell mapping_placeholder(Arena *arena, const Mapping *mapping);
