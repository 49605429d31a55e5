/* Delivers captured frames. It notes how far it got in each capture, apart from the position. */
#pragma once

#include "runtime/source.h"

/* `path` may be "-". */
bool load_command(Arena *arena, const Options *options, const SourceKind *kind, const char *path,
                  Error *error);
