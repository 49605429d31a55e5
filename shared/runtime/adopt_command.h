/* Gives a connector the position of Debezium, of a slot or of the user, so that no snapshot is due.
 */
#pragma once

#include "runtime/source.h"

typedef struct AdoptRequest {
    const char *at; /* or NULL */
    bool is_dry_run;
    const char *brokers; /* that have Connect's topics, whatever the destination; or NULL */
} AdoptRequest;

bool adopt_command(Arena *arena, const Options *options, const SourceKind *kind,
                   const AdoptRequest *request, Error *error);
