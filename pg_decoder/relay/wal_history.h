/* How much of a position's past a server's log shares. The server itself accepts any start, even
 * one past the end of its log or from another history, and would then skip commits in silence. */
#pragma once

#include "connection.h"
#include "wal_position.h"

typedef struct WalHistory {
    const Options *options;
    uint32_t timeline;
    Lsn end;
    PGresult *ancestors; /* NULL on the first timeline */
} WalHistory;

/* `history` has its other members before. */
bool wal_history_read(WalHistory *history, PGconn *connection, Error *error);
void wal_history_free(WalHistory *history);

/* Up to where the log can be the one that `position` was read from, going by timelines. */
Lsn wal_history_shared_end(const WalHistory *history, const WalPosition *position);

/* A copy of a data directory keeps its timeline, and two promotions may choose the same one. The
 * server must still have the log at the anchor. */
Match wal_history_has_anchor(const WalHistory *history, WalAnchor anchor, Error *error);
