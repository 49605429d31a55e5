/* The records that are no table's rows: the bounds of transactions, messages, DDL and heartbeats.
 */
#pragma once

#include "core/encoder.h"
#include "core/schema_change.h"

/* `{encoder, database}` is ready for use. Its plans live in the encoder's arena. */
typedef struct Notices {
    Encoder *encoder;
    const char *database;
    const RecordPlan *transaction;
    const RecordPlan *message;
} Notices;

/* These two are dated by the encoder's moment. */
void notices_put_begin(Notices *notices, Bytes transaction, ByteBuffer *out);
void notices_put_end(Notices *notices, Bytes transaction, ByteBuffer *out);

/* `change` gives the source block and the transaction. False if the message is too large. */
bool notices_put_message(Notices *notices, const char *prefix, Bytes content, Change change,
                         ByteBuffer *out);

/* `source_table` is what the source block shows as the table, and may be NULL. */
void notices_put_schema_change(Encoder *encoder, const char *database, const char *source_table,
                               const SchemaChange *change, const Cell *source, ByteBuffer *out);

typedef struct Notification {
    const char *id;
    const char *type;
    const char *aggregate_type;
    Properties data;
    int64_t millis;
} Notification;

/* These two come with their route, which no source uses, so that they may stand between any two
 * messages. */
void notices_put_notification(const Options *options, const Notification *notification,
                              void (*warn)(const char *message), ByteBuffer *out);
void notices_put_heartbeat(const Options *options, int64_t now_millis,
                           void (*warn)(const char *message), ByteBuffer *out);
