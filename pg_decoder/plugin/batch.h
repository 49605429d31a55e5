/* Gathers records into large messages, since each message costs a system call and a wake-up.
 * Nothing is held past a commit. */
#pragma once

#include "postgres.h"

#include "replication/logical.h"

#include "core/buffer.h"
#include "plugin_options.h"

typedef struct Batch {
    LogicalDecodingContext *decoding;
    const PluginOptions *options;
    ByteBuffer pending;
    size_t change_start;
    XLogRecPtr transaction_end;
    uint64 change_count; /* in the transaction */
    bool greeted;
    bool transaction_has_output;
} Batch;

/* The buffer to append one change's records to. */
ByteBuffer *batch_open(Batch *batch);

/* Call once the records are there. */
void batch_close(Batch *batch);

/* Call after each change of the log. A message holds only whole ones. */
void batch_count_change(Batch *batch);

/* Tells a reader that is waiting inside a long transaction that decoding goes on. */
void batch_checkpoint(Batch *batch, XLogRecPtr position);

void batch_commit(Batch *batch, XLogRecPtr end);
