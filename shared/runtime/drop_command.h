/* Removes a connector's slot and all of its stored position. */
#pragma once

#include "runtime/source.h"

bool drop_command(Arena *arena, const Options *options, const SourceKind *kind, bool is_confirmed,
                  Error *error);
