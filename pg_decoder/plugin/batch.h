/* Gathers records into large messages, since each message costs a system call and a wake-up.
 * Nothing is held past a commit. */
#pragma once

#include "postgres.h"

#include "replication/logical.h"

#include "core/buffer.h"
#include "plugin_options.h"

/* What Debezium has delivered of a change. All records of one have the same offset, so of its last
 * change only the first is certain. */
typedef enum Adopted { ADOPTED_NONE, ADOPTED_FIRST, ADOPTED_ALL } Adopted;

typedef struct Batch {
    LogicalDecodingContext *decoding;
    const PluginOptions *options;
    ByteBuffer pending;
    size_t change_start;
    XLogRecPtr transaction_end;
    uint64 change_count; /* in the transaction */
    Adopted adopted;     /* of the change at hand */
    uint64 count_at_adopted_position;
    bool greeted;
    bool transaction_has_output;
} Batch;

/* Call before each change of a transaction that is published. */
void batch_meet_change(Batch *batch, TransactionId xid, XLogRecPtr position);

/* The buffer to append one change's records to. */
ByteBuffer *batch_open(Batch *batch);

/* Call once the records are there. */
void batch_close(Batch *batch);

/* Call after each change of the log. A message holds only whole ones. */
void batch_count_change(Batch *batch);

/* Tells a reader that is waiting inside a long transaction that decoding goes on. */
void batch_checkpoint(Batch *batch, XLogRecPtr position);

void batch_commit(Batch *batch, XLogRecPtr end);
