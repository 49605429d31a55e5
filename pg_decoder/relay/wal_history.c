#include "wal_history.h"

#include "../relay_protocol.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const char TASK[] = "read the server's history";

bool wal_history_read(WalHistory *history, PGconn *connection, Error *error)
{
    char command[sizeof "TIMELINE_HISTORY 4294967295"];
    snprintf(command, sizeof command, "TIMELINE_HISTORY %" PRIu32, history->timeline);
    return history->timeline == 1 ||
           (history->ancestors = connection_query(connection, TASK, command, error));
}

void wal_history_free(WalHistory *history)
{
    PQclear(history->ancestors);
}

typedef struct Ancestor {
    uint32_t timeline;
    Lsn end;
    char *rest; /* of the history file; NULL before the first */
} Ancestor;

/* From the oldest on. */
static bool next_ancestor(const WalHistory *history, Ancestor *ancestor)
{
    char *line = ancestor->rest       ? ancestor->rest
                 : history->ancestors ? PQgetvalue(history->ancestors, 0, 1)
                                      : NULL;
    for (; line; line = strchr(line, '\n')) {
        ancestor->timeline = (uint32_t)strtoul(line += *line == '\n', &line, 10);
        if (ancestor->timeline && (ancestor->end = lsn_parse(line))) {
            ancestor->rest = line + strcspn(line, "\n");
            return true;
        }
    }
    return false;
}

Lsn wal_history_shared_end(const WalHistory *history, const WalPosition *position)
{
    for (Ancestor ancestor = {0}; next_ancestor(history, &ancestor);)
        if (ancestor.timeline == position->timeline)
            return position->is_from_standby ? history->end : ancestor.end;
    return position->timeline == history->timeline ? history->end : 0;
}

static uint32_t timeline_at(const WalHistory *history, Lsn lsn)
{
    for (Ancestor ancestor = {0}; next_ancestor(history, &ancestor);)
        if (lsn < ancestor.end)
            return ancestor.timeline;
    return history->timeline;
}

static Match compare_first_bytes(PGconn *connection, WalAnchor anchor, Error *error)
{
    char *message;
    for (int length; (length = PQgetCopyData(connection, &message, 0)) > 0;) {
        bool is_log = message[0] == 'w' && length >= DATA_HEADER_SIZE + ANCHOR_CHECKSUM_SIZE;
        bool is_same = is_log && wal_anchor_checksum(message + DATA_HEADER_SIZE) == anchor.checksum;
        PQfreemem(message);
        if (is_log)
            return is_same ? MATCH_YES : MATCH_NO;
    }
    PGresult *failure = PQgetResult(connection);
    connection_explain(connection, failure, TASK, error);
    PQclear(failure);
    return MATCH_FAILED;
}

/* Physical replication gives the log's bytes to any role that may decode it. It takes a connection
 * of its own, since one that has streamed cannot stream from a slot afterwards. */
Match wal_history_has_anchor(const WalHistory *history, WalAnchor anchor, Error *error)
{
    if (anchor.lsn + ANCHOR_CHECKSUM_SIZE > history->end)
        return MATCH_NO;
    PGconn *connection = connection_open(history->options, error);
    if (!connection)
        return MATCH_FAILED;
    char command[sizeof "START_REPLICATION PHYSICAL FFFFFFFF/FFFFFFFF TIMELINE 4294967295"];
    snprintf(command, sizeof command, "START_REPLICATION PHYSICAL " LSN_FORMAT " TIMELINE %" PRIu32,
             LSN_PARTS(anchor.lsn), timeline_at(history, anchor.lsn));
    PGresult *started = PQexec(connection, command);
    Match match = MATCH_FAILED;
    if (PQresultStatus(started) == PGRES_COPY_BOTH)
        match = compare_first_bytes(connection, anchor, error);
    else
        connection_explain(connection, started, TASK, error);
    PQclear(started);
    PQfinish(connection);
    return match;
}
