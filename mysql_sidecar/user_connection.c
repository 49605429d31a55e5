#include "user_connection.h"

#include "runtime/system.h"

static void end_thread(const DatabaseOptions *options, unsigned long thread)
{
    MYSQL *client = client_open(options, &(Error){0});
    if (!client)
        return;
    client_end_thread(client, thread);
    mysql_close(client);
}

static bool run(UserConnection *connection, const char *task, const char *statement, Error *error)
{
    MYSQL *client = connection->client;
    unsigned long thread = mysql_thread_id(client);
    int64_t limit = connection->options->query_timeout_ms;
    int64_t began = clock_millis();
    /* A procedure may give several results. */
    for (int status = mysql_query(client, statement); status == 0;
         status = mysql_more_results(client) ? mysql_next_result(client) : -1)
        mysql_free_result(mysql_use_result(client));
    if (mysql_errno(client) == 0)
        return true;
    if (!client_is_lost(client) || limit == 0 || clock_millis() - began < limit)
        return FAIL(error, ERROR_TRANSIENT, "Cannot %s: %s.", task, mysql_error(client));
    end_thread(connection->options, thread);
    return FAIL(error, ERROR_TRANSIENT, "Cannot %s: it took longer than database.query.timeout.ms.",
                task);
}

static bool open_connection(UserConnection *connection, Error *error)
{
    const DatabaseOptions *options = connection->options;
    Arena arena = {.allocator = HEAP};
    size_t count;
    const char **statements = text_split_statements(
        &arena, options->initial_statements ? options->initial_statements : "", &count);
    connection->client = client_open_plain(options, options->query_timeout_ms, error);
    bool is_ready = connection->client != NULL;
    for (size_t i = 0; is_ready && i < count; i++)
        is_ready = run(connection, "run database.initial.statements", statements[i], error);
    arena_free(&arena);
    return is_ready;
}

bool user_connection_execute(UserConnection *connection, const char *statement, Error *error)
{
    if ((connection->client || open_connection(connection, error)) &&
        run(connection, "run it", statement, error))
        return true;
    user_connection_close(connection);
    return false;
}

void user_connection_close(UserConnection *connection)
{
    if (connection->client)
        mysql_close(connection->client);
    connection->client = NULL;
}
