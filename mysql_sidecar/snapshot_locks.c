#include "snapshot_locks.h"

#include "runtime/system.h"

static Match try_lock(Locks *locks, const char *task, const char *statement, bool *is_denied,
                      Error *error)
{
    if (client_execute(locks->client, task, statement, error))
        return MATCH_YES;
    *is_denied = client_is_denied(locks->client);
    if (!client_is_lost(locks->client))
        return MATCH_NO;
    client_end_thread(locks->server->client, locks->thread);
    locks_close(locks);
    error_set(error, ERROR_TRANSIENT, "Cannot %s: the server did not grant that in time.", task);
    return MATCH_NO;
}

/* Unlike the global lock, these also wait for prepared XA transactions. */
static Match lock_tables(Locks *locks, const TableName *tables, size_t count, Arena *arena,
                         Error *error)
{
    ByteBuffer statement = {.allocator = HEAP};
    for (size_t i = 0; i < count; i++)
        buffer_format(&statement, "%s %s READ", i ? "," : "LOCK TABLES",
                      table_name_quoted(arena, tables[i]));
    return try_lock(locks, "lock the tables", buffer_move_to(&statement, arena).data,
                    &locks->tables_are_denied, error);
}

/* Even after it has given up, a FLUSH keeps others from a table until a query that reads it ends.
 */
static Match lock_globally(Locks *locks, Arena *arena, Error *error)
{
    static const char task[] = "take the global read lock";
    Rows slow;
    if (!client_query(locks->client, arena, task,
                      "SELECT ID FROM information_schema.PROCESSLIST WHERE COMMAND IN ('Query', "
                      "'Execute') AND TIME > 0 "
                      "AND INFO IS NOT NULL AND ID <> CONNECTION_ID()",
                      &slow, error))
        return MATCH_FAILED;
    if (slow.count == 0)
        return try_lock(locks, task, "FLUSH LOCAL TABLES WITH READ LOCK", &locks->global_is_denied,
                        error);
    error_set(error, ERROR_TRANSIENT, "Cannot %s: connection %s runs a long statement.", task,
              slow.cells[0][0]);
    return MATCH_NO;
}

/* The server's own limit is for each table, so the connection's bounds them all. */
static bool connect_for(Locks *locks, size_t table_count, Error *error)
{
    locks->client = client_open_waiting(&locks->options->database,
                                        1000 * (1 + (int64_t)table_count / 1000), error);
    locks->thread = locks->client ? mysql_thread_id(locks->client) : 0;
    return locks->client && server_mark_reader(locks->client, locks->options, error) &&
           client_execute(locks->client, "set up the session", "SET lock_wait_timeout = 1", error);
}

Match locks_take(Locks *locks, const TableName *tables, size_t count, bool is_late, Arena *arena,
                 Error *error)
{
    if (count == 0)
        return MATCH_YES;
    if (!locks->client && !connect_for(locks, count, error))
        return MATCH_FAILED;
    locks->tables_are_denied =
        locks->tables_are_denied || locks->options->snapshot.locking == LOCKING_GLOBAL_ONLY;
    while (!locks->tables_are_denied || !locks->global_is_denied) {
        bool is_global = !locks->global_is_denied && (is_late || locks->tables_are_denied);
        Match taken = is_global ? lock_globally(locks, arena, error)
                                : lock_tables(locks, tables, count, arena, error);
        if (!(is_global ? locks->global_is_denied : locks->tables_are_denied))
            return taken;
    }
    error_set(error, ERROR_CONFIG,
              "A snapshot needs a lock for a moment. Grant the user LOCK TABLES on the captured "
              "databases, or RELOAD; or set "
              "snapshot.locking.mode=none, with which a change may be sent twice.");
    return MATCH_FAILED;
}

bool locks_release(Locks *locks, Error *error)
{
    return !locks->client ||
           client_execute(locks->client, "end the snapshot's lock", "UNLOCK TABLES", error);
}

void locks_close(Locks *locks)
{
    if (locks->client)
        mysql_close(locks->client);
    locks->client = NULL;
}
