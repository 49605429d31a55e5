/* The output plugin: what the server calls as it decodes. */
#include "postgres.h"

#include "access/xact.h"
#include "mb/pg_wchar.h"
#include "replication/origin.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/resowner.h"

#include "changes.h"

PG_MODULE_MAGIC;

extern PGDLLEXPORT void _PG_output_plugin_init(OutputPluginCallbacks *callbacks);

static void on_startup(LogicalDecodingContext *decoding, OutputPluginOptions *output,
                       bool creating_slot)
{
    output->output_type = OUTPUT_PLUGIN_BINARY_OUTPUT;
    /* Even if they are not sent, or the server would pass over them without a sign of life. */
    output->receive_rewrites = true;
    if (creating_slot)
        return;

    /* A walsender is in no transaction here, and the catalog needs one. */
    MemoryContext outer_context = CurrentMemoryContext;
    ResourceOwner outer_owner = CurrentResourceOwner;
    bool own_transaction = !IsTransactionState();
    if (own_transaction)
        StartTransactionCommand();
    Session *session = session_new(decoding);
    if (own_transaction)
        CommitTransactionCommand();
    MemoryContextSwitchTo(outer_context);
    CurrentResourceOwner = outer_owner;
    /* What was just cached is today's catalog, and decoding starts in the past. */
    InvalidateSystemCaches();

    /* The SQL functions would take UTF-8 for the database's own encoding. */
    if (session->options.as_lines && GetDatabaseEncoding() == PG_UTF8)
        output->output_type = OUTPUT_PLUGIN_TEXTUAL_OUTPUT;
    decoding->output_plugin_private = session;
}

static void on_begin(LogicalDecodingContext *decoding, ReorderBufferTXN *txn)
{
    session_begin(decoding->output_plugin_private, txn);
}

static void on_commit(LogicalDecodingContext *decoding, ReorderBufferTXN *txn,
                      XLogRecPtr commit_position)
{
    session_commit(decoding->output_plugin_private, txn->end_lsn);
}

static void end_change(Session *session, MemoryContext outer, XLogRecPtr position)
{
    session_count_change(session, position);
    MemoryContextSwitchTo(outer);
    MemoryContextReset(session->change_context);
    arena_reset(&session->change_arena);
}

static void on_change(LogicalDecodingContext *decoding, ReorderBufferTXN *txn, Relation relation,
                      ReorderBufferChange *logged)
{
    Session *session = decoding->output_plugin_private;
    MemoryContext outer = MemoryContextSwitchTo(session->change_context);
    if (OidIsValid(relation->rd_rel->relrewrite))
        changes_put_rewritten_row(session, relation, logged);
    else
        changes_put_row(session, relation, logged);
    end_change(session, outer, logged->lsn);
}

static void on_truncate(LogicalDecodingContext *decoding, ReorderBufferTXN *txn, int count,
                        Relation relations[], ReorderBufferChange *logged)
{
    Session *session = decoding->output_plugin_private;
    MemoryContext outer = MemoryContextSwitchTo(session->change_context);
    changes_put_truncate(session, relations, count, logged->lsn);
    end_change(session, outer, logged->lsn);
}

/* A message that is not transactional comes between transactions, and counts as a commit. */
static void on_message(LogicalDecodingContext *decoding, ReorderBufferTXN *txn, XLogRecPtr end,
                       bool is_transactional, const char *prefix, Size size, const char *content)
{
    Session *session = decoding->output_plugin_private;
    if (!session)
        return;
    MemoryContext outer = MemoryContextSwitchTo(session->change_context);
    if (is_transactional) {
        session_publish(session, end);
    } else {
        session->last_commit = end;
        session_begin(session, NULL);
    }
    changes_put_message(session, prefix, (Bytes){content, size}, end);
    end_change(session, outer, end);
    if (!is_transactional)
        session_commit(session, end);
}

static bool is_left_out(LogicalDecodingContext *decoding, RepOriginId origin)
{
    const Session *session = decoding->output_plugin_private;
    return session && session->options.options.origin_filter == ORIGIN_NONE &&
           origin != InvalidRepOriginId;
}

void _PG_output_plugin_init(OutputPluginCallbacks *callbacks)
{
    callbacks->startup_cb = on_startup;
    callbacks->begin_cb = on_begin;
    callbacks->change_cb = on_change;
    callbacks->truncate_cb = on_truncate;
    callbacks->message_cb = on_message;
    callbacks->filter_by_origin_cb = is_left_out;
    callbacks->commit_cb = on_commit;
}
