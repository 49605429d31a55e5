/* The connector's lock and its destination, for a command that changes the position. */
#pragma once

#include "runtime/keeper.h"
#include "runtime/position.h"

typedef struct Custody {
    Source *stream;
    Keeper keeper;
    bool is_kept;
    Sink *sink;
} Custody;

/* Fails while an instance runs. Call custody_end() whatever the result. It must not move. */
bool custody_begin(Custody *custody, Arena *arena, const Options *options, const SourceKind *kind,
                   Error *error);
void custody_end(Custody *custody);
