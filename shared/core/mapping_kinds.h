/* The families of types that mapping.c hands on. Each function sets `schema` and `convert`. */
#pragma once

#include "core/mapping.h"

void map_decimal(Arena *arena, Mapping *mapping);
void map_temporal(Arena *arena, Mapping *mapping);
