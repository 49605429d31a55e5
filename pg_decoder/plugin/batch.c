#include "batch.h"

#include "access/xlog_internal.h"
#include "port/pg_bswap.h"
#include "replication/walsender.h"

#include "../relay_protocol.h"
#include "compat.h"
#include "core/frames.h"

enum { BATCH_SIZE = 64 * 1024 };

/* All output comes while the record that commits it is the reader's current one. */
static void put_trailer(const Batch *batch, StringInfo out)
{
    const XLogReaderState *reader = batch->decoding->reader;
    XLogRecPtr checksum_at = reader->ReadRecPtr + offsetof(XLogRecord, xl_crc);
    if (checksum_at / XLOG_BLCKSZ != reader->ReadRecPtr / XLOG_BLCKSZ)
        checksum_at += XLogSegmentOffset(checksum_at, (XLogRecPtr)wal_segment_size) < XLOG_BLCKSZ
                           ? SizeOfXLogLongPHD
                           : SizeOfXLogShortPHD;
    const uint64 numbers[] = {pg_hton64(batch->change_count), pg_hton64(checksum_at)};
    appendBinaryStringInfo(out, (const char *)numbers, sizeof numbers);
    appendBinaryStringInfo(out, (const char *)&RECORD_HEADER(reader)->xl_crc, ANCHOR_CHECKSUM_SIZE);
}

/* Only the message that ends a transaction may be the `last` one: it alone carries a position, and
 * a client that stops at a position would otherwise confirm a transaction without its tail. */
static void send_message(Batch *batch, Bytes message, bool last)
{
    OutputPluginPrepareWrite(batch->decoding, last);
    StringInfo out = batch->decoding->out;
    bool is_for_relay = batch->options->for_relay && am_walsender && out->len == DATA_HEADER_SIZE;
    if (is_for_relay)
        memcpy(out->data + DATA_COMMIT_OFFSET, &(uint64){pg_hton64(batch->transaction_end)},
               sizeof(uint64));
    appendBinaryStringInfo(out, message.data, (int)message.length);
    if (is_for_relay)
        put_trailer(batch, out);
    OutputPluginWrite(batch->decoding, last);
}

/* pg_recvlogical ends each message with a newline, and SQL wants one line for each row. */
static void send_lines(Batch *batch, bool last)
{
    Bytes rest = {batch->pending.data, batch->pending.length - 1};
    for (const char *end; !am_walsender && (end = memchr(rest.data, '\n', rest.length));) {
        size_t length = (size_t)(end - rest.data);
        send_message(batch, (Bytes){rest.data, length}, false);
        rest = (Bytes){end + 1, rest.length - length - 1};
    }
    send_message(batch, rest, last);
}

static void flush(Batch *batch, bool last)
{
    if (batch->options->as_lines) {
        send_lines(batch, last);
    } else {
        message_end(&batch->pending);
        send_message(batch, buffer_contents(&batch->pending), last);
    }
    buffer_clear(&batch->pending);
}

static ByteBuffer *open_message(Batch *batch)
{
    if (batch->pending.length == 0)
        message_begin(&batch->pending);
    /* The server allows no write at start-up, so the greeting goes with the first one. */
    if (!batch->greeted)
        frame_put_greeting(&batch->pending, &batch->options->options.shaping);
    batch->greeted = true;
    return &batch->pending;
}

void batch_meet_change(Batch *batch, TransactionId xid, XLogRecPtr position)
{
    const PluginOptions *options = batch->options;
    if (xid != options->adopted_xid || position > options->adopted_position)
        batch->adopted = ADOPTED_NONE;
    else if (position < options->adopted_position ||
             ++batch->count_at_adopted_position < options->adopted_count)
        batch->adopted = ADOPTED_ALL;
    else
        batch->adopted = batch->count_at_adopted_position == options->adopted_count ? ADOPTED_FIRST
                                                                                    : ADOPTED_NONE;
}

static bool is_adopted(const Batch *batch)
{
    if (batch->adopted != ADOPTED_FIRST)
        return batch->adopted == ADOPTED_ALL;
    int record_count = 0;
    Bytes rest = {batch->pending.data + batch->change_start,
                  batch->pending.length - batch->change_start};
    for (Frame frame; frame_take(&rest, &frame);)
        record_count += frame.kind == FRAME_RECORD;
    return record_count <= 1;
}

ByteBuffer *batch_open(Batch *batch)
{
    if (!batch->options->as_lines)
        open_message(batch);
    batch->change_start = batch->pending.length;
    return &batch->pending;
}

void batch_close(Batch *batch)
{
    ByteBuffer *pending = &batch->pending;
    size_t added = pending->length - batch->change_start;
    batch->transaction_has_output = batch->transaction_has_output || added > 0;
    if (!batch->options->as_lines) {
        if ((batch->transaction_end == batch->options->unfinished_commit &&
             batch->change_count < batch->options->delivered_changes) ||
            is_adopted(batch))
            frames_keep_routes(pending, batch->change_start);
        return;
    }
    /* Lines have no commit frame, so the newest stay behind to carry the commit's position. */
    if (added == 0 || batch->change_start < (am_walsender ? BATCH_SIZE : 1))
        return;
    pending->length = batch->change_start;
    send_lines(batch, false);
    memmove(pending->data, pending->data + batch->change_start, added);
    pending->length = added;
}

void batch_count_change(Batch *batch)
{
    batch->change_count++;
    if (!batch->options->as_lines && batch->pending.length >= BATCH_SIZE)
        flush(batch, false);
}

static void put_position(Batch *batch, FrameKind kind, XLogRecPtr position)
{
    char text[sizeof "FFFFFFFF/FFFFFFFF"];
    int length = snprintf(text, sizeof text, "%X/%X", LSN_FORMAT_ARGS(position));
    frame_put_text(open_message(batch), kind, (Bytes){text, (size_t)length});
}

void batch_checkpoint(Batch *batch, XLogRecPtr position)
{
    if (batch->options->as_lines || !am_walsender)
        return;
    put_position(batch, FRAME_CHECKPOINT, position);
    batch->transaction_has_output = true;
    flush(batch, false);
}

void batch_commit(Batch *batch, XLogRecPtr end)
{
    UPDATE_PROGRESS(batch->decoding, !batch->transaction_has_output);
    if (!batch->transaction_has_output)
        return;
    if (!batch->options->as_lines)
        put_position(batch, FRAME_COMMIT, end);
    flush(batch, true);
    batch->transaction_has_output = false;
}
