/* The run loop: read, deliver, store the position, and connect again when something is lost. */
#pragma once

#include "runtime/sink.h"
#include "runtime/source.h"

typedef struct Pipeline {
    const Options *options;
    const Link *link;
    Source *stream; /* the database's own */
    Source *source; /* that, or one that wraps it */
    Sink *sink;
    bool may_stand_by; /* while another instance runs */
} Pipeline;

bool run_pipeline(const Pipeline *pipeline, Error *error);
