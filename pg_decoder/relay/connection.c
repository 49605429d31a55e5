#include "connection.h"

#include "../relay_protocol.h"
#include "core/digits.h"
#include "hosts.h"
#include "runtime/system.h"
#include "runtime/tls_files.h"

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>

enum { PARAMETERS_MAX = 24 };

static void log_notice(void *context, const PGresult *notice)
{
    (void)context;
    log_line("%s", PQresultErrorField(notice, PG_DIAG_MESSAGE_PRIMARY));
}

/* The first line of libpq's own message. */
static int first_line_length(const char *message)
{
    return (int)strcspn(message, "\n");
}

static void explain_refusal(PGconn *connection, Error *error)
{
    static const Property ways_out[] = {
        {" 28P01: ", "Check database.user and database.password.", 0},
        {" 28000: ",
         "Check database.user, database.sslmode, database.sslcert and the server's pg_hba.conf.",
         0},
        {" 3D000: ", "Check database.dbname.", 0},
        {" 42501: ", "Give the role REPLICATION, and CONNECT on the database.", 0},
    };
    const char *message = PQerrorMessage(connection);
    for (size_t i = 0; i < COUNT_OF(ways_out); i++) {
        const char *found = strstr(message, ways_out[i].name);
        if (found) {
            found += strlen(ways_out[i].name);
            error_set(error, ERROR_CONFIG, "PostgreSQL refuses the connection: %.*s. %s",
                      first_line_length(found), found, ways_out[i].value);
            return;
        }
    }
    if (tls_is_refusal(message) || strstr(message, "does not support SSL"))
        error_set(error, ERROR_CONFIG,
                  "Cannot connect to PostgreSQL with TLS: %.*s. Check database.sslmode, "
                  "database.sslrootcert, and any client certificate.",
                  first_line_length(message), message);
    else if (PQconnectionNeedsPassword(connection))
        error_set(error, ERROR_CONFIG, "PostgreSQL asks for a password. Set database.password.");
    else
        error_set(error, ERROR_TRANSIENT,
                  "Cannot connect to PostgreSQL: %.*s. Check database.hostname and database.port, "
                  "and that the server is running.",
                  first_line_length(message), *message ? message : "no answer in time");
}

/* Step by step, because only so can a refusal be asked to carry its SQLSTATE. */
static bool complete(PGconn *connection, int timeout_millis)
{
    PQsetErrorVerbosity(connection, PQERRORS_VERBOSE);
    PostgresPollingStatusType state =
        PQstatus(connection) == CONNECTION_BAD ? PGRES_POLLING_FAILED : PGRES_POLLING_WRITING;
    while (state == PGRES_POLLING_READING || state == PGRES_POLLING_WRITING) {
        struct pollfd ready = {PQsocket(connection),
                               state == PGRES_POLLING_READING ? POLLIN : POLLOUT, 0};
        if (poll(&ready, 1, timeout_millis) == 0)
            return false;
        state = PQconnectPoll(connection);
    }
    return state == PGRES_POLLING_OK;
}

typedef struct Parameters {
    const char *names[PARAMETERS_MAX];
    const char *values[PARAMETERS_MAX];
    char port[sizeof "65535"];
    char user_timeout[sizeof "2147483647"];
    TlsFiles files;
} Parameters;

/* The caller closes `files`. They are read for each connection, since certificates are renewed. */
static bool fill_parameters(Parameters *parameters, const DatabaseOptions *options,
                            const char *replication, const char *session, Error *error)
{
    *parameters = (Parameters){0};
    const TlsFiles *files = &parameters->files;
    if (strcmp(options->sslmode, "disable") != 0 &&
        !tls_files_open_for_database(options, &parameters->files, error))
        return false;
    snprintf(parameters->port, sizeof parameters->port, "%d", (uint16_t)options->port);
    snprintf(parameters->user_timeout, sizeof parameters->user_timeout, "%" PRId32,
             (int32_t)(options->silence_timeout_ms & INT32_MAX));
    const Property settings[] = {
        {"host", options->hostname, 0},
        {"port", parameters->port, 0},
        {"user", options->user, 0},
        {"password", options->password, 0},
        {"dbname", options->dbname, 0},
        {"sslmode", options->sslmode, 0},
        {"sslrootcert", files->authorities ? files->authorities : options->sslrootcert, 0},
        {"sslcert", files->certificate ? files->certificate : options->sslcert, 0},
        {"sslkey", files->key, 0},
        {"sslpassword", options->sslpassword, 0},
        {"replication", replication, 0},
        {"client_encoding", "UTF8", 0},
        {"application_name", options->application_name, 0},
        {"options", session, 0},
        {"keepalives_idle", "30", 0},
        {"keepalives_interval", "10", 0},
        {"tcp_user_timeout", parameters->user_timeout, 0},
        {"connect_timeout", "2", 0}, /* only a ping heeds it */
    };
    _Static_assert(COUNT_OF(settings) < PARAMETERS_MAX, "a NULL must end the lists");
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        parameters->names[i] = settings[i].name;
        parameters->values[i] = settings[i].value;
    }
    return true;
}

bool connection_server_is_closing(const DatabaseOptions *options)
{
    Parameters parameters;
    bool is_closing = fill_parameters(&parameters, options, "database", "", &(Error){0}) &&
                      PQpingParams(parameters.names, parameters.values, 0) == PQPING_REJECT;
    tls_files_close(&parameters.files);
    return is_closing;
}

typedef struct Purpose {
    const char *replication;
    const char *session;
} Purpose;

static PGconn *open_host(const DatabaseOptions *options, const void *context, Error *error)
{
    const Purpose *purpose = context;
    Parameters parameters;
    if (!fill_parameters(&parameters, options, purpose->replication, purpose->session, error))
        return NULL;
    PGconn *connection = PQconnectStartParams(parameters.names, parameters.values, 0);
    bool is_open = complete(connection, (int)options->connect_timeout_ms);
    tls_files_close(&parameters.files);
    if (is_open) {
        PQsetNoticeReceiver(connection, log_notice, NULL);
        return connection;
    }
    explain_refusal(connection, error);
    if (options->sslkey && error->kind == ERROR_TRANSIENT &&
        (strstr(error->message, "SSL") || strstr(error->message, "closed the connection")))
        error_add(error, error->kind, TLS_HANG_UP_ADVICE);
    PQfinish(connection);
    return NULL;
}

static PGconn *open_with(const DatabaseOptions *options, const char *replication,
                         const char *session, Error *error)
{
    return hosts_connect(options, open_host, &(Purpose){replication, session}, error);
}

static PGconn *open_for_plugin(const Options *options, const char *replication, Error *error)
{
    Arena arena = {.allocator = HEAP};
    ByteBuffer session = {.allocator = HEAP};
    buffer_put_text(&session, "-c statement_timeout=0 -c lock_timeout=0 -c search_path=pg_catalog");
    const char *separator = " -c " SETTING_SALTS "=";
    for (const MaskRule *rule = options->masks.items;
         rule < options->masks.items + options->masks.count; rule++) {
        if (rule->salt) {
            buffer_format(&session, "%s%s", separator,
                          bytes_to_hex(&arena, bytes_of_text(rule->salt)));
            separator = ",";
        }
    }
    PGconn *connection =
        open_with(&options->database, replication, buffer_move_to(&session, &arena).data, error);
    arena_free(&arena);
    /* Not every version has them all. */
    if (connection && !connection_execute(connection, "turn off the session's timeouts",
                                          "SELECT set_config(name, '0', false) FROM pg_settings "
                                          "WHERE name IN ('idle_in_transaction_session_timeout', "
                                          "'idle_session_timeout', 'transaction_timeout')",
                                          error)) {
        PQfinish(connection);
        return NULL;
    }
    return connection;
}

PGconn *connection_open(const Options *options, Error *error)
{
    return open_for_plugin(options, "database", error);
}

PGconn *connection_open_for_reading(const Options *options, Error *error)
{
    return open_for_plugin(options, "false", error);
}

PGconn *connection_open_for_user(const DatabaseOptions *options, Error *error)
{
    Arena arena = {.allocator = HEAP};
    PGconn *connection = open_with(
        options, "false",
        arena_format(&arena, "-c statement_timeout=%" PRId64, options->query_timeout_ms), error);
    size_t count;
    const char **statements = text_split_statements(
        &arena, options->initial_statements ? options->initial_statements : "", &count);
    for (size_t i = 0; connection && i < count; i++) {
        if (!connection_execute(connection, "run database.initial.statements", statements[i],
                                error)) {
            PQfinish(connection);
            connection = NULL;
        }
    }
    arena_free(&arena);
    return connection;
}

bool result_has_state(const PGresult *result, const char *sqlstate_prefix)
{
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    return state && strncmp(state, sqlstate_prefix, strlen(sqlstate_prefix)) == 0;
}

static ErrorKind kind_of(const PGresult *result)
{
    /* Connections, conflicts, resources, a busy slot and shutdowns. */
    static const char *const passing[] = {"08", "40", "53", "55006", "55P03", "57", "58030"};
    if (!result_has_state(result, ""))
        return ERROR_TRANSIENT;
    for (size_t i = 0; i < COUNT_OF(passing); i++)
        if (result_has_state(result, passing[i]))
            return ERROR_TRANSIENT;
    return result_has_state(result, "22023") ? ERROR_CONFIG : ERROR_PERMANENT;
}

void connection_explain(PGconn *connection, const PGresult *result, const char *task, Error *error)
{
    const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    ErrorKind kind = kind_of(result);
    if (!message) {
        message = PQerrorMessage(connection);
        message = *message ? message : "the server ended the stream";
        error_set(error, kind, "Cannot %s: %.*s.", task, first_line_length(message), message);
        return;
    }
    bool is_sentence = *message && strchr(".;", message[strlen(message) - 1]);
    error_set(error, kind, "Cannot %s: %s%s", task, message, is_sentence ? "" : ".");
    static const int extras[] = {PG_DIAG_MESSAGE_DETAIL, PG_DIAG_MESSAGE_HINT};
    for (size_t i = 0; i < COUNT_OF(extras); i++)
        if (PQresultErrorField(result, extras[i]))
            error_add(error, kind, "%s", PQresultErrorField(result, extras[i]));
    if (result_has_state(result, "55P03"))
        error_add(error, kind,
                  "Try again once the DDL that holds the table is over, or raise "
                  "snapshot.lock.timeout.ms.");
    if (result_has_state(result, "58P01") && strstr(message, "rowcast"))
        error_add(error, kind,
                  "Install the plugin on the database server with \"make install\". A managed "
                  "service that loads no plugins cannot run Rowcast.");
}

static PGresult *checked(PGconn *connection, const char *task, PGresult *result, Error *error)
{
    if (PQresultStatus(result) == PGRES_TUPLES_OK || PQresultStatus(result) == PGRES_COMMAND_OK)
        return result;
    connection_explain(connection, result, task, error);
    PQclear(result);
    return NULL;
}

PGresult *connection_query(PGconn *connection, const char *task, const char *query, Error *error)
{
    return checked(connection, task, PQexec(connection, query), error);
}

PGresult *connection_query_with(PGconn *connection, const char *task, const char *query, int count,
                                const char *const *values, Error *error)
{
    return checked(connection, task,
                   PQexecParams(connection, query, count, NULL, values, NULL, NULL, 0), error);
}

bool connection_execute(PGconn *connection, const char *task, const char *query, Error *error)
{
    PGresult *result = connection_query(connection, task, query, error);
    bool done = result != NULL;
    PQclear(result);
    return done;
}

/* A replication connection takes no query parameters. */
PGresult *connection_query_about(PGconn *connection, const char *task, const char *query,
                                 const char *text, Error *error)
{
    char *literal = PQescapeLiteral(connection, text, strlen(text));
    if (!literal) {
        connection_explain(connection, NULL, task, error);
        return NULL;
    }
    const char *gap = strstr(query, "%s");
    ByteBuffer filled = {.allocator = HEAP};
    buffer_format(&filled, "%.*s%s%s", (int)(gap - query), query, literal, gap + 2);
    PGresult *result = connection_query(connection, task, buffer_text(&filled), error);
    buffer_free(&filled);
    PQfreemem(literal);
    return result;
}
