/* Finds where the binlog goes on from a position that is not Rowcast's own. It reads the log from
 * there to its end, since Debezium does not need the names of columns to be logged. */
#pragma once

#include "server.h"

typedef struct ForeignPosition {
    LogPoint point; /* its place, its GTIDs or both */
    bool has_gtids;
    bool is_debeziums; /* and so may lie inside a transaction */
    int64_t events;    /* that are delivered after the place */
    int64_t rows;      /* of the next one */
} ForeignPosition;

/* Gives a new object, to be stored. */
json_object *adopted_start_find(Server *server, const Options *options,
                                const ForeignPosition *foreign, Error *error);
