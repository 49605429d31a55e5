#include "snapshot_reader.h"

#include "extension.h"
#include "runtime/system.h"
#include "slot.h"
#include "snapshot_tables.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

/* 16 MB: the most that a reader does again after a crash. */
enum { BLOCKS_PER_PART = 2048 };

/* Exact types, or someone's function of the same name could be a better match. */
static const char READ_PART[] =
    "SELECT rowcast.rows($1::text, $2::oid, $3::pg_lsn, $4::bigint, $5::bigint, $6::text)";

typedef struct Reader {
    PGconn *connection;
    int socket; /* a duplicate, since libpq closes its own when the connection is lost */
    const char *config;
    const char *position;
} Reader;

bool snapshot_readers_connect(Round *round, const Options *options, const char *config,
                              Error *error)
{
    for (size_t i = 0; i < round->reader_count; i++) {
        PGconn *connection = connection_open_for_reading(options, error);
        if (!connection)
            return false;
        Reader *reader = round->readers[i] = ARENA_NEW(&round->arena, Reader, 1);
        *reader = (Reader){connection, dup(PQsocket(connection)), config, NULL};
        if (!slot_mark_reader(connection, round->options, error))
            return false;
    }
    return round->options->database.only_looks ||
           extension_ensure(((Reader *)round->readers[0])->connection, EXTENSION_FOR_SNAPSHOTS,
                            error);
}

static bool begin(PGconn *connection, Round *round, const char *snapshot, Error *error)
{
    static const char task[] = "open the snapshot";
    int64_t timeout = round->options->snapshot.lock_timeout_ms;
    return connection_execute(connection, task,
                              arena_format(&round->arena,
                                           READER_SETTINGS
                                           "SET enable_tidscan = on; SET synchronize_seqscans = "
                                           "off; SET lock_timeout = %" PRId64,
                                           timeout > 0 ? timeout : 1),
                              error) &&
           connection_execute(connection, task, "BEGIN ISOLATION LEVEL REPEATABLE READ", error) &&
           (!snapshot ||
            connection_execute(
                connection, task,
                arena_format(&round->arena, "SET TRANSACTION SNAPSHOT '%s'", snapshot), error)) &&
           /* The transaction never commits, so a look leaves no extension behind. */
           (!round->options->database.only_looks ||
            extension_ensure(connection, EXTENSION_FOR_SNAPSHOTS, error)) &&
           connection_execute(connection, task, "SET TRANSACTION READ ONLY", error);
}

static const char *export_snapshot(PGconn *connection, Arena *arena, Error *error)
{
    PGresult *result =
        connection_query(connection, "share the snapshot", "SELECT pg_export_snapshot()", error);
    const char *name = result ? arena_copy_text(arena, PQgetvalue(result, 0, 0)) : NULL;
    PQclear(result);
    return name;
}

/* Each reader takes all locks at once. One that came for a lock later could queue behind DDL that
 * waits for another reader, and the server would not see that deadlock. */
bool snapshot_readers_begin(Round *round, const char *snapshot, Lsn position, Error *error)
{
    for (size_t i = 0; i < round->reader_count; i++) {
        Reader *reader = round->readers[i];
        reader->position = arena_format(&round->arena, LSN_FORMAT, LSN_PARTS(position));
        if (!begin(reader->connection, round, snapshot, error) ||
            (!snapshot &&
             !(snapshot = export_snapshot(reader->connection, &round->arena, error))) ||
            !(i == 0 ? snapshot_tables_list(reader->connection, reader->config, round, error)
                     : snapshot_tables_hold(reader->connection, round, error)) ||
            !connection_execute(reader->connection, "open the snapshot", "SAVEPOINT part", error))
            return false;
    }
    return true;
}

bool snapshot_reader_split(void *reader, Part *part, Arena *arena, Error *error)
{
    (void)reader;
    (void)error;
    int64_t end = (part->from ? strtoll(part->from, NULL, 10) : 0) + BLOCKS_PER_PART;
    part->to =
        end < *(const int64_t *)part->table->own ? arena_format(arena, "%" PRId64, end) : NULL;
    return true;
}

/* Going back to the savepoint frees the locks on the table's indexes. */
bool snapshot_reader_read(void *own, const Part *part, PartHandler *handle, void *context,
                          Error *error)
{
    const Reader *reader = own;
    const char *values[] = {reader->config, part->table->identity, reader->position, part->from,
                            part->to,       part->table->statement};
    return extension_read_rows(reader->connection, part->table, READ_PART, COUNT_OF(values), values,
                               handle, context, error) &&
           connection_execute(reader->connection, "go on with the snapshot", "ROLLBACK TO part",
                              error);
}

void snapshot_reader_interrupt(void *reader)
{
    shutdown(((Reader *)reader)->socket, SHUT_RDWR);
}

void snapshot_reader_close(void *reader)
{
    PQfinish(((Reader *)reader)->connection);
    close(((Reader *)reader)->socket);
}
