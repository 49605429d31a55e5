/* One reading of a slot, and the transaction that it is in. */
#pragma once

#include "batch.h"
#include "core/notices.h"
#include "source_block.h"
#include "table_cache.h"

typedef struct Session {
    PluginOptions options;
    Encoder encoder;
    Notices notices;
    TableCache *tables;
    Batch batch;
    SourceBlock source;

    Arena arena;
    Arena transaction_arena;
    Arena change_arena;
    MemoryContext change_context;

    XLogRecPtr last_commit;
    bool is_published; /* pgoutput would have sent this transaction to Debezium */
    int64 checkpoint_due;
} Session;

/* Call in a transaction. The session lives as long as `decoding`. */
Session *session_new(LogicalDecodingContext *decoding);

/* `txn` is NULL for a message that belongs to none. */
void session_begin(Session *session, const ReorderBufferTXN *txn);
void session_commit(Session *session, XLogRecPtr end);

/* Call for each change that Debezium would have seen, captured or not. */
void session_publish(Session *session, XLogRecPtr position);

/* Gives the change its source block and its transaction. */
void session_place(Session *session, Change *change, XLogRecPtr position);

/* Call after each change. */
void session_count_change(Session *session, XLogRecPtr position);

/* Stops the reader before the change at `position`. */
void session_fail(Session *session, Error *error, XLogRecPtr position);

/* The same, unless event.processing.failure.handling.mode lets the change be dropped. */
void session_fail_or_drop(Session *session, Error *error, XLogRecPtr position);
