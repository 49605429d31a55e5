/* Prints the records that a run would deliver next, and leaves everything as it is. */
#pragma once

#include "runtime/source.h"

typedef struct PeekRequest {
    int64_t limit;
    bool follows; /* past the end of the log */
} PeekRequest;

/* Adds what makes a config's records readable, since only Avro says what is a decimal or a date. */
void peek_add_properties(Arena *arena, const Options *options, int rank, Properties *properties);

bool peek_command(Arena *arena, const Options *options, const SourceKind *kind,
                  const PeekRequest *request, Error *error);
