/* Whether a server's binlog goes on from a position. The server itself accepts an offset or GTIDs
 * from before a reset, and would then skip changes in silence. */
#pragma once

#include "server.h"

/* A position at `end`. `position` is empty before. */
bool history_start(Server *server, const LogPoint *end, BinlogPosition *position, Error *error);

/* Moves the position over to this server, if it is another that has the same transactions. */
bool history_check(Server *server, const Options *options, const LogPoint *end,
                   BinlogPosition *position, Error *error);

/* Before that: whether the server has what went out past the position, which is `stored`. */
bool history_check_sent(Server *server, const Options *options, const LogPoint *end,
                        json_object *stored, Error *error);

/* Fails if transactions were purged that the position lacks. The server checks that too, but only
 * once the stream starts. */
bool history_check_purged(Server *server, const Options *options, const BinlogPosition *position,
                          Error *error);

/* For a first run that reads all that the log still has. */
bool history_start_at_beginning(Server *server, BinlogPosition *position, Error *error);

/* Or else by its file and offset. */
bool history_resumes_by_gtid(const Options *options, const BinlogPosition *position);
