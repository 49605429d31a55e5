/* The families of types that mapping.c hands on. Each function sets `schema` and `convert`, and
 * `placeholder` where that is neither text nor bytes. */
#pragma once

#include "core/mapping.h"

void map_decimal(Arena *arena, Mapping *mapping);
void map_unsigned(Arena *arena, Mapping *mapping);
void map_geometry(Arena *arena, Mapping *mapping);
void map_vector(Arena *arena, Mapping *mapping);
void map_temporal(Arena *arena, Mapping *mapping);
