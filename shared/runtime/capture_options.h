/* Whether frames were made as a config would make them. If not, they may hold what it hides. */
#pragma once

#include "core/frames.h"
#include "runtime/source.h"

/* `greeted` are the options of a greeting. `origin` names the frames. */
bool capture_options_check(const Options *options, const SourceKind *kind, Pairs greeted,
                           const char *origin, Error *error);
