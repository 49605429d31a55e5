/* The run loop: read, deliver, store the position, and only then confirm it. */
#pragma once

#include "runtime/sink.h"
#include "runtime/source.h"

/* True once stopped by a signal or caught up, with the position stored. */
bool run_pipeline(const Options *options, Source *source, Sink *sink, Error *error);
