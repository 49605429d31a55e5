#include "snapshot_opening.h"

#include "catalog.h"
#include "runtime/system.h"
#include "snapshot_locks.h"
#include "snapshot_reader.h"
#include "visibility.h"

enum { PAUSE_MILLIS = 250, SETTLE_MILLIS = 1000, ALIGN_TRIES = 200 };

static const char TASK[] = "open the snapshot";

typedef struct Opening {
    Round *round;
    Server *server;
    Charsets *charsets;
    LogPoint *point;
    Locks locks;
    Arena *arena;
    TableName *names; /* of the round's tables */
} Opening;

static MYSQL *client_of(const Opening *opening, size_t reader)
{
    return ((Reader *)opening->round->readers[reader])->client;
}

static Match yes_or_failed(bool succeeded)
{
    return succeeded ? MATCH_YES : MATCH_FAILED;
}

#define TRY_AGAIN(error, ...) (error_set((error), ERROR_TRANSIENT, __VA_ARGS__), MATCH_NO)

static bool list_tables(Opening *opening, Error *error)
{
    Round *round = opening->round;
    size_t count;
    if (!catalog_list(opening->server, round->options, catalog_has_table, opening->arena,
                      &opening->names, &count, error))
        return false;
    round->tables = ARENA_NEW(opening->arena, SnapshotTable, count);
    round->table_count = 0;
    for (size_t i = 0; i < count; i++) {
        TableName name = opening->names[i];
        SnapshotTable *table = &round->tables[round->table_count];
        *table = (SnapshotTable){table_name_key(opening->arena, name), name.database,
                                 .name = name.table};
        Match wanted = round_wants(round, table, error);
        if (wanted == MATCH_FAILED)
            return false;
        if (wanted == MATCH_YES)
            opening->names[round->table_count++] = name;
    }
    return true;
}

static bool begin_readers(const Opening *opening, Error *error)
{
    for (size_t i = 0; i < opening->round->reader_count; i++)
        if (!client_execute(client_of(opening, i), TASK,
                            "START TRANSACTION WITH CONSISTENT SNAPSHOT", error))
            return false;
    return true;
}

/* MariaDB tells each reader its place. The earliest is the round's. */
static Match begin_on_mariadb(const Opening *opening, Error *error)
{
    LogPlace *first = &opening->point->place;
    LogPlace last;
    if (!begin_readers(opening, error) ||
        !visibility_find_place(client_of(opening, 0), first, error) ||
        !visibility_find_place(client_of(opening, opening->round->reader_count - 1), &last, error))
        return MATCH_FAILED;
    return log_place_compare(first, &last) == 0 ? MATCH_YES : MATCH_NO;
}

/* The position comes first, so that nothing falls between the two. A GTID counts as executed once
 * its rows are visible; without GTIDs, what is logged is given a second to get there. */
static Match begin_unlocked(const Opening *opening, Error *error)
{
    if (!server_find_end(opening->server, opening->point, error))
        return MATCH_FAILED;
    sleep_millis(opening->server->has_gtids ? 0 : SETTLE_MILLIS);
    return yes_or_failed(begin_readers(opening, error));
}

static Match begin_locked(Opening *opening, bool is_late, Error *error)
{
    Match locked = locks_take(&opening->locks, opening->names, opening->round->table_count, is_late,
                              opening->arena, error);
    if (locked != MATCH_YES)
        return locked;
    bool begun = opening->server->is_mariadb
                     ? begin_on_mariadb(opening, error) != MATCH_FAILED
                     : server_find_end(opening->server, opening->point, error) &&
                           begin_readers(opening, error);
    return yes_or_failed(begun && locks_release(&opening->locks, error));
}

static Match begin(Opening *opening, bool is_late, Error *error)
{
    bool may_lock = opening->round->options->snapshot.locking != LOCKING_NONE;
    if (!opening->server->is_mariadb)
        return may_lock ? begin_locked(opening, is_late, error) : begin_unlocked(opening, error);
    Match begun = MATCH_NO;
    for (int i = 0; i < ALIGN_TRIES && begun == MATCH_NO; i++)
        begun = begin_on_mariadb(opening, error);
    if (begun == MATCH_NO)
        begun = may_lock ? begin_locked(opening, is_late, error) : MATCH_YES;
    return begun == MATCH_YES ? yes_or_failed(server_find_gtids_at(opening->server, opening->arena,
                                                                   opening->point, error))
                              : begun;
}

/* The stream would see its commit and not its rows. MySQL shows these only to XA_RECOVER_ADMIN. */
static Match check_nothing_is_prepared(const Opening *opening, Error *error)
{
    MYSQL *client = opening->server->client;
    Rows prepared = {0};
    if (opening->round->sets_start &&
        !client_query(client, opening->arena, TASK, "XA RECOVER", &prepared, error) &&
        client_is_lost(client))
        return MATCH_FAILED;
    return prepared.count == 0
               ? MATCH_YES
               : TRY_AGAIN(error, "An XA transaction is prepared; XA RECOVER shows it.");
}

/* From here to the end of the round, DDL on the table waits. The catalog hides the columns that the
 * user may not read, but `*` is then refused. */
static Match hold_table(const Opening *opening, size_t index, Error *error)
{
    const char *name = table_name_quoted(opening->arena, opening->names[index]);
    const char *query = arena_format(opening->arena, "SELECT %s FROM %s LIMIT 0",
                                     opening->round->tables[index].statement ? "1" : "*", name);
    const char *task = arena_format(opening->arena, "read the table %s", name);
    for (size_t reader = 0; reader < opening->round->reader_count; reader++) {
        MYSQL *client = client_of(opening, reader);
        if (client_execute(client, task, query, error))
            continue;
        if (!client_is_denied(client))
            return client_is_lost(client) ? MATCH_FAILED : MATCH_NO;
        error_set(error, ERROR_CONFIG,
                  "A snapshot needs SELECT on all of the table %s. Grant it, or leave the table "
                  "out of snapshot.include.collection.list.",
                  name);
        return MATCH_FAILED;
    }
    return MATCH_YES;
}

static Match check_list_is_unchanged(Opening *opening, Error *error)
{
    const TableName *before = opening->names;
    size_t count = opening->round->table_count;
    if (!list_tables(opening, error))
        return MATCH_FAILED;
    bool is_same = count == opening->round->table_count;
    for (size_t i = 0; is_same && i < count; i++)
        is_same = table_names_equal(before[i], opening->names[i]);
    return is_same ? MATCH_YES : TRY_AGAIN(error, "Captured tables come and go.");
}

/* A table that was swapped for another or altered before it was held is not that of the point. */
static Match check_for_ddl(const Opening *opening, Error *error)
{
    Lookahead lookahead = {.server = opening->server, .charsets = opening->charsets};
    LogPoint end = {0};
    Match sound = yes_or_failed(server_find_end(opening->server, &end, error));
    for (size_t i = 0; sound == MATCH_YES && i < opening->round->table_count; i++) {
        TableName name = opening->names[i];
        LaterChanges later;
        sound = !lookahead_find(&lookahead, name, &opening->point->place, &end.place,
                                opening->arena, &later, error)
                    ? MATCH_FAILED
                : later.any
                    ? TRY_AGAIN(error, "DDL keeps changing %s.%s.", name.database, name.table)
                    : MATCH_YES;
    }
    gtid_set_free(&end.gtids);
    lookahead_free(&lookahead);
    return sound;
}

static Match try_opening(Opening *opening, bool is_late, Error *error)
{
    gtid_set_free(&opening->point->gtids);
    Match open = list_tables(opening, error) ? begin(opening, is_late, error) : MATCH_FAILED;
    open = open == MATCH_YES ? check_nothing_is_prepared(opening, error) : open;
    for (size_t i = 0; open == MATCH_YES && i < opening->round->table_count; i++)
        open = hold_table(opening, i, error);
    open = open == MATCH_YES ? check_list_is_unchanged(opening, error) : open;
    open = open == MATCH_YES ? check_for_ddl(opening, error) : open;
    for (size_t i = 0; open == MATCH_NO && i < opening->round->reader_count; i++)
        open = client_execute(client_of(opening, i), TASK, "ROLLBACK", error) ? open : MATCH_FAILED;
    return open;
}

/* Writers that a try has held up get through in the pause. */
static bool keep_trying(Opening *opening, Error *error)
{
    int64_t patience = opening->round->options->snapshot.lock_timeout_ms;
    int64_t start = clock_millis();
    Error cause = {0};
    Match open;
    while ((open = try_opening(opening, clock_millis() - start > patience / 2, &cause)) ==
               MATCH_NO &&
           clock_millis() - start < patience)
        sleep_millis(PAUSE_MILLIS);
    if (open == MATCH_NO)
        error_add(&cause, ERROR_TRANSIENT,
                  "The snapshot found no moment to start within snapshot.lock.timeout.ms. End what "
                  "is in its way, or raise that limit.");
    if (open != MATCH_YES)
        *error = cause;
    return open == MATCH_YES;
}

static bool describe_tables(Opening *opening, Error *error)
{
    Round *round = opening->round;
    size_t count = round->table_count;
    Description *descriptions = ARENA_NEW(opening->arena, Description, count);
    for (size_t i = 0, taken; i < count; i += taken)
        if (!(taken = catalog_describe_some(opening->server, opening->arena, &opening->names[i],
                                            count - i, &descriptions[i], error)))
            return false;
    round->table_count = 0;
    for (size_t i = 0; i < count; i++) {
        Description *description = &descriptions[i];
        if (description->kind == TABLE_VERSIONED)
            return refuse_versioned(opening->names[i], error);
        snapshot_table_describe(round, opening->server, &round->tables[i], description);
        if (description->kind != TABLE_SEQUENCE)
            round->tables[round->table_count++] = round->tables[i];
    }
    return true;
}

bool snapshot_open(Round *round, const Tables *tables, LogPoint *point, Error *error)
{
    Server *server = tables->descriptions->server;
    VersionContext context = tables_context(tables);
    for (size_t i = 0; i < round->reader_count; i++)
        if (!(round->readers[i] = snapshot_reader_open(round, context, &point->place, error)))
            return false;
    Opening opening = {round,
                       server,
                       tables->charsets,
                       point,
                       {.options = round->options, .server = server},
                       .arena = &round->arena};
    bool is_open = keep_trying(&opening, error);
    locks_close(&opening.locks);
    return is_open && describe_tables(&opening, error);
}
