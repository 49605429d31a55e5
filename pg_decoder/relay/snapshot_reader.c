#include "snapshot_reader.h"

#include "../relay_protocol.h"
#include "core/avro_binary.h"
#include "runtime/system.h"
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

static bool find_extension(PGconn *connection, Error *error)
{
    PGresult *found =
        connection_query(connection, "look for the extension",
                         "SELECT FROM pg_extension WHERE extname = '" PLUGIN_NAME "'", error);
    bool exists = PQntuples(found) > 0;
    bool asked = found != NULL;
    PQclear(found);
    if (exists || !asked)
        return exists;
    if (connection_execute(connection, "create the extension that reads snapshots",
                           "CREATE EXTENSION IF NOT EXISTS " PLUGIN_NAME, error))
        return true;
    error_add(error, error->kind,
              "Install it on the database server with \"make install\", and have the database's "
              "owner run CREATE EXTENSION " PLUGIN_NAME "; or set snapshot.mode=no_data.");
    return false;
}

bool snapshot_readers_connect(Round *round, const char *config, Error *error)
{
    for (size_t i = 0; i < round->reader_count; i++) {
        PGconn *connection = connection_open_for_reading(round->options, error);
        if (!connection)
            return false;
        Reader *reader = round->readers[i] = ARENA_NEW(&round->arena, Reader, 1);
        *reader = (Reader){connection, dup(PQsocket(connection)), config, NULL};
    }
    return find_extension(((Reader *)round->readers[0])->connection, error);
}

/* With row_security off, a policy that would hide rows is an error. */
static bool begin(PGconn *connection, Round *round, const char *snapshot, Error *error)
{
    static const char task[] = "open the snapshot";
    int64_t timeout = round->options->snapshot.lock_timeout_ms;
    return connection_execute(
               connection, task,
               arena_format(
                   &round->arena,
                   "SET row_security = off; SET jit = off; SET enable_tidscan = on; SET "
                   "synchronize_seqscans = off; "
                   "SET cursor_tuple_fraction = 1; SET client_connection_check_interval = 1000; "
                   "SET lock_timeout = %" PRId64,
                   timeout > 0 ? timeout : 1),
               error) &&
           connection_execute(connection, task, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
                              error) &&
           (!snapshot ||
            connection_execute(
                connection, task,
                arena_format(&round->arena, "SET TRANSACTION SNAPSHOT '%s'", snapshot), error));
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

static bool take_row(const PGresult *row, PartHandler *handle, void *context, Error *error)
{
    const char *value = PQgetvalue(row, 0, 0);
    size_t length = (size_t)PQgetlength(row, 0, 0);
    Bytes message = {value + PART_HEADER_SIZE, length - PART_HEADER_SIZE};
    if (length < PART_HEADER_SIZE || !message_is_whole(message))
        return FAIL(error, ERROR_TRANSIENT, "A message from PostgreSQL was damaged on its way.");
    return handle(context,
                  (PartMessage){message, *value != 0,
                                (int32_t)load_little_endian(value + 1, PART_HEADER_SIZE - 1)});
}

static bool explain(const Reader *reader, const Part *part, const PGresult *result, Error *error)
{
    Arena arena = {.allocator = HEAP};
    connection_explain(
        reader->connection, result,
        arena_format(&arena, "read the table %s.%s", part->table->schema, part->table->name),
        error);
    if (result_has_state(result, "42501"))
        error_add(error, error->kind,
                  "Grant the role SELECT on each column that is sent, or leave the others out with "
                  "column.exclude.list.");
    arena_free(&arena);
    return false;
}

/* Going back to the savepoint frees the locks on the table's indexes. */
bool snapshot_reader_read(void *own, const Part *part, PartHandler *handle, void *context,
                          Error *error)
{
    const Reader *reader = own;
    const char *values[] = {reader->config, part->table->identity, reader->position, part->from,
                            part->to,       part->table->statement};
    if (!PQsendQueryParams(reader->connection, READ_PART, COUNT_OF(values), NULL, values, NULL,
                           NULL, 1) ||
        !PQsetSingleRowMode(reader->connection))
        return explain(reader, part, NULL, error);
    bool sound = true;
    for (PGresult *result; sound && (result = PQgetResult(reader->connection)); PQclear(result))
        sound =
            PQresultStatus(result) == PGRES_SINGLE_TUPLE
                ? take_row(result, handle, context, error)
                : PQresultStatus(result) == PGRES_TUPLES_OK || explain(reader, part, result, error);
    return sound && connection_execute(reader->connection, "go on with the snapshot",
                                       "ROLLBACK TO part", error);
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
