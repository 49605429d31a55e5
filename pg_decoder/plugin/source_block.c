#include "source_block.h"

#include "access/xact.h"
#include "replication/origin.h"
#include "replication/slot.h"
#include "utils/snapmgr.h"

#include "compat.h"
#include "core/digits.h"
#include "host.h"

#define OPTIONAL_OF(schema_type) \
    { \
        .type = (schema_type), .optional = true \
    }

static const SourceField FIELDS[] = {
    {"schema", {.type = SCHEMA_STRING}, SOURCE_FIELD_SCHEMA, 0},
    {"table", {.type = SCHEMA_STRING}, SOURCE_FIELD_TABLE, 0},
    {"txId", OPTIONAL_OF(SCHEMA_INT64), SOURCE_FIELD_OF_MOMENT, SOURCE_XID},
    {"lsn", OPTIONAL_OF(SCHEMA_INT64), SOURCE_FIELD_OF_CHANGE, SOURCE_LSN},
    {"xmin", OPTIONAL_OF(SCHEMA_INT64), SOURCE_FIELD_OF_MOMENT, SOURCE_XMIN},
    {"origin", OPTIONAL_OF(SCHEMA_STRING), SOURCE_FIELD_OF_MOMENT, SOURCE_ORIGIN},
    {"origin_lsn", OPTIONAL_OF(SCHEMA_INT64), SOURCE_FIELD_OF_MOMENT, SOURCE_ORIGIN_LSN},
};

const Connector POSTGRESQL_CONNECTOR = {
    .name = "postgresql",
    .sequence = {"sequence", OPTIONAL_OF(SCHEMA_STRING), SOURCE_FIELD_OF_CHANGE, SOURCE_SEQUENCE},
    .fields = FIELDS,
    .field_count = COUNT_OF(FIELDS),
    .hidden_key_is_optional = true,
};

static int64 since_1970(TimestampTz time)
{
    return time + (POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE) * MICROS_PER_DAY;
}

void source_block_begin(SourceBlock *block, const ReorderBufferTXN *txn, XLogRecPtr last_commit,
                        bool with_xmin, Arena *arena)
{
    if (txn)
        block->commit_micros = since_1970(COMMIT_TIME(txn));
    block->cells[SOURCE_XID] = txn ? cell_of_integer(txn->xid) : cell_of_state(CELL_NULL);
    block->cells[SOURCE_XMIN] = with_xmin ? cell_of_integer(MyReplicationSlot->data.catalog_xmin)
                                          : cell_of_state(CELL_NULL);

    char *origin;
    bool has_origin = txn && txn->origin_id != InvalidRepOriginId &&
                      replorigin_by_oid(txn->origin_id, true, &origin);
    block->cells[SOURCE_ORIGIN] =
        has_origin ? cell_of_text(host_name(origin, arena)) : cell_of_state(CELL_NULL);
    block->cells[SOURCE_ORIGIN_LSN] =
        has_origin ? cell_of_integer((int64)txn->origin_lsn) : cell_of_state(CELL_NULL);

    if (last_commit == InvalidXLogRecPtr)
        block->sequence_lsn = copy_text(block->sequence, "[null,\"");
    else
        block->sequence_lsn =
            copy_text(digits_of_unsigned(copy_text(block->sequence, "[\""), last_commit), "\",\"");
}

void source_block_of_snapshot(SourceBlock *block, XLogRecPtr position)
{
    source_block_begin(block, NULL, InvalidXLogRecPtr, false, NULL);
    source_block_move_to(block, position);
    block->commit_micros = since_1970(GetCurrentTransactionStartTimestamp());
    block->cells[SOURCE_XID] = cell_of_integer(GetActiveSnapshot()->xmax);
    if (position != InvalidXLogRecPtr)
        return;
    block->cells[SOURCE_XID].state = block->cells[SOURCE_LSN].state = CELL_NULL;
    block->cells[SOURCE_SEQUENCE] = cell_of_text("[null,null]");
}

void source_block_move_to(SourceBlock *block, XLogRecPtr position)
{
    block->cells[SOURCE_LSN] = cell_of_integer((int64)position);
    block->cells[SOURCE_SEQUENCE] = cell_of_span(
        block->sequence, copy_text(digits_of_unsigned(block->sequence_lsn, position), "\"]"));
}

Bytes source_block_transaction(SourceBlock *block, XLogRecPtr position)
{
    char *end = digits_of_signed(block->transaction, block->cells[SOURCE_XID].integer);
    return cell_of_span(block->transaction, digits_of_unsigned(copy_text(end, ":"), position))
        .bytes;
}
