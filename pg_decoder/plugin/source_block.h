/* PostgreSQL's part of an event's `source` block. */
#pragma once

#include "postgres.h"

#include "replication/reorderbuffer.h"

#include "core/connector.h"

typedef enum SourceCell {
    SOURCE_SEQUENCE,
    SOURCE_XID,
    SOURCE_LSN,
    SOURCE_ORIGIN,
    SOURCE_ORIGIN_LSN,
    SOURCE_CELL_COUNT
} SourceCell;

typedef struct SourceBlock {
    Cell cells[SOURCE_CELL_COUNT];
    int64 commit_micros;
    char sequence[sizeof "[\"18446744073709551615\",\"18446744073709551615\"]"];
    char *sequence_lsn; /* where the change's own position goes */
} SourceBlock;

extern const Connector POSTGRESQL_CONNECTOR;

/* The origin's name is put in `arena`. */
void source_block_begin(SourceBlock *block, const ReorderBufferTXN *txn, XLogRecPtr last_commit,
                        Arena *arena);
void source_block_move_to(SourceBlock *block, XLogRecPtr position);
