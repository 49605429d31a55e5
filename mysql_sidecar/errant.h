/* Writes that a replica took while it still followed its source. */
#pragma once

#include "server.h"

/* Looks for a transaction of the server's own that changes a captured table, is not delivered, and
 * lies before one that is. Sent now, it could undo the later one. */
Match errant_find(Server *server, const Options *options, const GtidSet *delivered,
                  const LogPlace *end, Gtid *found, Error *error);
