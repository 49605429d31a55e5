#include "visibility.h"

#include "runtime/system.h"
#include "snapshot_locks.h"

#include <stdio.h>
#include <stdlib.h>

enum { PATIENCE_MILLIS = 1000 };

static const char TASK[] = "open the snapshot";

bool visibility_find_place(MYSQL *client, LogPlace *place, Error *error)
{
    Arena arena = {.allocator = HEAP};
    Rows rows;
    bool found =
        client_query(client, &arena, TASK, "SHOW SESSION STATUS LIKE 'Binlog_snapshot_%'", &rows,
                     error) &&
        (rows.count == 2 || FAIL(error, ERROR_PERMANENT,
                                 "The server does not tell where in its binlog a snapshot is."));
    if (found) {
        snprintf(place->file, sizeof place->file, "%s", rows.cells[0][1]);
        place->offset = strtoull(rows.cells[1][1], NULL, 10);
    }
    arena_free(&arena);
    return found;
}

void visibility_of_group(const Assembler *assembler, LogPoint *point)
{
    gtid_set_free(&point->gtids);
    log_place_copy(&point->place, &assembler->next);
    if (assembler->start.has_gtid)
        gtid_set_add(&point->gtids, &assembler->start.gtid);
}

/* MySQL counts a GTID as executed once its rows are visible. */
bool visibility_covers(const Server *server, const LogPoint *seen, const LogPoint *goal)
{
    return *seen->place.file && log_place_compare(&goal->place, &seen->place) <= 0 &&
           (server->is_mariadb || !server->has_gtids ||
            gtid_set_covers(&seen->gtids, &goal->gtids));
}

static bool begin(Server *server, Error *error)
{
    return client_execute(server->client, TASK, "START TRANSACTION WITH CONSISTENT SNAPSHOT",
                          error);
}

/* A transaction without a GTID is counted from when it is logged until it is visible. */
static Match are_anonymous_visible(Server *server, Error *error)
{
    Arena arena = {.allocator = HEAP};
    Rows rows;
    Match match =
        !client_query(server->client, &arena, TASK,
                      "SHOW GLOBAL STATUS LIKE 'Ongoing_anonymous_transaction_count'", &rows, error)
            ? MATCH_FAILED
        : rows.count == 1 && strcmp(rows.cells[0][1], "0") == 0 ? MATCH_YES
                                                                : MATCH_NO;
    arena_free(&arena);
    return match;
}

static Match look(Server *server, const LogPoint *goal, LogPoint *seen, Error *error)
{
    gtid_set_free(&seen->gtids);
    if (server->is_mariadb
            ? !begin(server, error) || !visibility_find_place(server->client, &seen->place, error)
            : !server_find_end(server, seen, error))
        return MATCH_FAILED;
    if (!visibility_covers(server, seen, goal))
        return MATCH_NO;
    return server->has_gtids ? MATCH_YES : are_anonymous_visible(server, error);
}

/* Where commits overlap without a break, only a lock shows that the table's are through. */
static Match wait_by_lock(Server *server, const Options *options, TableName table, Error *error)
{
    if (server->has_gtids || options->snapshot.locking == LOCKING_NONE)
        return MATCH_NO;
    Arena arena = {.allocator = HEAP};
    Locks locks = {.options = options, .server = server};
    Match locked = locks_take(&locks, &table, 1, false, &arena, error);
    locks_close(&locks);
    arena_free(&arena);
    return locked;
}

bool visibility_begin(Server *server, const Options *options, TableName table, const LogPoint *goal,
                      LogPoint *seen, Error *error)
{
    int64_t deadline = clock_millis() + PATIENCE_MILLIS;
    Match match;
    while ((match = look(server, goal, seen, error)) == MATCH_NO && clock_millis() < deadline)
        sleep_millis(1);
    if (match == MATCH_FAILED)
        return false;
    Error of_lock = {0};
    if (match == MATCH_NO && wait_by_lock(server, options, table, &of_lock) != MATCH_YES)
        return FAIL(error, ERROR_TRANSIENT,
                    "A commit is in the binlog and not yet visible. It may be waiting for a "
                    "semi-synchronous replica%s%s",
                    of_lock.kind ? ", or commits overlap without a break. " : ".", of_lock.message);
    return server->is_mariadb || begin(server, error);
}
