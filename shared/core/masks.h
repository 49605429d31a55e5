/* Asterisks, hashes and cuts. */
#pragma once

#include "core/mapping.h"

/* Changes the mapping and its schema. False if the rule should hide the value and cannot. */
bool masks_apply(Arena *arena, Mapping *mapping, const MaskRule *rule);
