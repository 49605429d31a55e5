#include "extension.h"

#include "../relay_protocol.h"
#include "core/avro_binary.h"
#include "hosts.h"
#include "runtime/system.h"

#include <stdlib.h>

/* 0 if it is absent, -1 on failure. */
static long find_version(PGconn *connection, Error *error)
{
    PGresult *found = connection_query(
        connection, "look for the extension",
        "SELECT extversion FROM pg_extension WHERE extname = '" PLUGIN_NAME "'", error);
    long present = !found                 ? -1
                   : PQntuples(found) > 0 ? strtol(PQgetvalue(found, 0, 0), NULL, 10)
                                          : 0;
    PQclear(found);
    return present;
}

bool extension_ensure(PGconn *connection, int version, Error *error)
{
    long present = find_version(connection, error);
    if (present >= version || present < 0)
        return present >= 0;
    Error failure = {0};
    /* The statement also fails where another connector has just got there first. */
    if (connection_execute(connection,
                           present ? "update the extension that reads tables"
                                   : "create the extension that reads snapshots",
                           present ? "ALTER EXTENSION " PLUGIN_NAME " UPDATE"
                                   : "CREATE EXTENSION IF NOT EXISTS " PLUGIN_NAME,
                           &failure) ||
        find_version(connection, &(Error){0}) >= version)
        return true;
    *error = failure;
    error_add(error, error->kind,
              "Install it on the database server with \"make install\", and have %s%s%s.",
              present ? "its owner run ALTER EXTENSION " PLUGIN_NAME " UPDATE"
                      : "the database's owner run CREATE EXTENSION " PLUGIN_NAME,
              host_is_standby(connection) ? " on the primary" : "",
              version == EXTENSION_FOR_SNAPSHOTS ? "; or set snapshot.mode=no_data" : "");
    return false;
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

bool extension_explain_reading(PGconn *connection, const SnapshotTable *table,
                               const PGresult *result, Error *error)
{
    Arena arena = {.allocator = HEAP};
    connection_explain(connection, result,
                       arena_format(&arena, "read the table %s.%s", table->schema, table->name),
                       error);
    /* Such a message may quote a value that a mask hides. The plugin's own have these two states.
     */
    if (result_has_state(result, "22") && !result_has_state(result, "22000") &&
        !result_has_state(result, "22023"))
        error_set(error, ERROR_PERMANENT,
                  "Cannot read the table %s.%s: the filter or statement fails on a value, with "
                  "SQLSTATE %s. The server's log has more.",
                  table->schema, table->name, PQresultErrorField(result, PG_DIAG_SQLSTATE));
    if (result_has_state(result, "42501"))
        error_add(error, error->kind,
                  "Grant the role SELECT on each column that is sent, or leave the others out with "
                  "column.exclude.list.");
    arena_free(&arena);
    return false;
}

bool extension_read_rows(PGconn *connection, const SnapshotTable *table, const char *query,
                         int count, const char *const *values, PartHandler *handle, void *context,
                         Error *error)
{
    if (!PQsendQueryParams(connection, query, count, NULL, values, NULL, NULL, 1) ||
        !PQsetSingleRowMode(connection))
        return extension_explain_reading(connection, table, NULL, error);
    bool sound = true;
    for (PGresult *result; sound && (result = PQgetResult(connection)); PQclear(result))
        sound = PQresultStatus(result) == PGRES_SINGLE_TUPLE
                    ? take_row(result, handle, context, error)
                    : PQresultStatus(result) == PGRES_TUPLES_OK ||
                          extension_explain_reading(connection, table, result, error);
    return sound;
}
