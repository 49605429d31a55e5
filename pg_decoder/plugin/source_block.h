/* PostgreSQL's part of an event's `source` block. */
#pragma once

#include "postgres.h"

#include "replication/reorderbuffer.h"

#include "core/connector.h"

typedef enum SourceCell {
    SOURCE_SEQUENCE,
    SOURCE_XID,
    SOURCE_LSN,
    SOURCE_XMIN,
    SOURCE_ORIGIN,
    SOURCE_ORIGIN_LSN,
    SOURCE_CELL_COUNT
} SourceCell;

typedef struct SourceBlock {
    Cell cells[SOURCE_CELL_COUNT];
    int64 commit_micros;
    char sequence[sizeof "[\"18446744073709551615\",\"18446744073709551615\"]"];
    char *sequence_lsn; /* where the change's own position goes */
    char transaction[sizeof "4294967295:18446744073709551615"];
} SourceBlock;

extern const Connector POSTGRESQL_CONNECTOR;

/* The origin's name is put in `arena`. Without `txn` the time stays that of the last commit. */
void source_block_begin(SourceBlock *block, const ReorderBufferTXN *txn, XLogRecPtr last_commit,
                        bool with_xmin, Arena *arena);

/* For the rows of a snapshot, which this transaction reads and which the stream joins at
 * `position`. An incremental one has none. */
void source_block_of_snapshot(SourceBlock *block, XLogRecPtr position);

void source_block_move_to(SourceBlock *block, XLogRecPtr position);

/* Debezium's id of a transaction holds the position of each record. Good until the next call. */
Bytes source_block_transaction(SourceBlock *block, XLogRecPtr position);
