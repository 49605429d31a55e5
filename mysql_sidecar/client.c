#include "client.h"

#include "event.h"
#include "runtime/system.h"
#include "runtime/tls_files.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

typedef struct Advice {
    unsigned number;
    ErrorKind kind;
    const char *way_out;
} Advice;

#define GRANT_ADVICE "Grant the user SELECT, REPLICATION SLAVE and REPLICATION CLIENT on *.*."

#ifdef WITH_MARIADB_CONNECTOR
#define NAME_ADVICE " This build checks the certificate's host name under verify_ca too."
#else
#define NAME_ADVICE ""
#endif

enum { ACCESS_DENIED = 1045, TLS_FAILED = 2026 };

/* Any other failure may pass, unless it is for want of a privilege. */
static const Advice ADVICE[] = {
    {ACCESS_DENIED, ERROR_CONFIG, "Check database.user and database.password. " GRANT_ADVICE},
    {1130, ERROR_CONFIG, "Let the user connect from this host."},
    {1461, ERROR_TRANSIENT, "Raise that setting: each thread of a snapshot prepares a statement."},
    {1698, ERROR_CONFIG, "Check database.user and database.password."},
    {2002, ERROR_TRANSIENT,
     "Check database.hostname and database.port, and that the server is running."},
    {2003, ERROR_TRANSIENT,
     "Check database.hostname and database.port, and that the server is running."},
    {2005, ERROR_TRANSIENT, "Check database.hostname."},
    {TLS_FAILED, ERROR_TRANSIENT,
     "Check database.ssl.mode, database.sslrootcert or the trust store, and any client "
     "certificate." NAME_ADVICE},
    {3159, ERROR_CONFIG, "Set database.ssl.mode=required."},
};

bool client_is_denied(MYSQL *client)
{
    enum {
        DATABASE_DENIED = 1044,
        TABLE_DENIED = 1142,
        COLUMN_DENIED = 1143,
        PRIVILEGE_NEEDED = 1227
    };
    unsigned number = mysql_errno(client);
    return number == DATABASE_DENIED || number == ACCESS_DENIED || number == TABLE_DENIED ||
           number == COLUMN_DENIED || number == PRIVILEGE_NEEDED;
}

void client_explain(MYSQL *client, const char *task, Error *error)
{
    Advice advice = client_is_denied(client) ? (Advice){0, ERROR_CONFIG, GRANT_ADVICE}
                                             : (Advice){0, ERROR_TRANSIENT, ""};
    for (size_t i = 0; i < COUNT_OF(ADVICE); i++)
        if (ADVICE[i].number == mysql_errno(client))
            advice = ADVICE[i];
    /* A connection that is lost under TLS has the same number. */
    if (advice.number == TLS_FAILED &&
        (tls_is_refusal(mysql_error(client)) || strstr(mysql_error(client), "SSL is required")))
        advice.kind = ERROR_CONFIG;
    error_set(error, advice.kind, "Cannot %s: %s.%s%s", task,
              mysql_errno(client) ? mysql_error(client) : "the server ended the stream",
              *advice.way_out ? " " : "", advice.way_out);
}

bool client_explain_statement(MYSQL *client, const char *task, Error *error)
{
    /* Shutdowns and kills, locks, DDL in between, and a want of room. */
    static const unsigned passing[] = {0,    1053, 1317, 1927, 1205, 1213,
                                       1412, 1615, 1021, 1114, 1226, 1461};
    client_explain(client, task, error);
    bool may_pass = client_is_lost(client);
    for (size_t i = 0; i < COUNT_OF(passing); i++)
        may_pass = may_pass || passing[i] == mysql_errno(client);
    error->kind = may_pass ? error->kind : ERROR_CONFIG;
    return false;
}

static TlsMode tls_mode_of(const DatabaseOptions *options)
{
    TlsMode least = options->verifies_certificate                ? TLS_VERIFY_CA
                    : options->uses_tls || options->requires_tls ? TLS_REQUIRED
                                                                 : TLS_DISABLED;
    return options->tls_mode > least ? options->tls_mode : least;
}

/* MariaDB's connector parses the system's bundle of certificates for each connection, in 65 ms,
 * even where it checks none. The variable that spares that would blind any other client too. */
void client_prepare(const Options *options)
{
#ifdef WITH_MARIADB_CONNECTOR
    const KafkaClients *kafka = &options->kafka.clients;
    bool has_other_tls = kafka->producer || kafka->consumer || kafka->admin || kafka->signals ||
                         options->key.registry.urls || options->value.registry.urls;
    if (tls_mode_of(&options->database) < TLS_VERIFY_CA && !has_other_tls)
        setenv("SSL_CERT_FILE", "/dev/null", 1);
#endif
}

static void set_tls(MYSQL *client, const DatabaseOptions *options, const TlsFiles *files)
{
#ifdef WITH_MARIADB_CONNECTOR
    /* It has no mode that checks the chain and not the name. */
    mysql_options(client, MYSQL_OPT_SSL_ENFORCE,
                  &(my_bool){(my_bool)(tls_mode_of(options) != TLS_DISABLED)});
    mysql_options(client, MYSQL_OPT_SSL_VERIFY_SERVER_CERT,
                  &(my_bool){(my_bool)(tls_mode_of(options) >= TLS_VERIFY_CA)});
#else
    mysql_options(client, MYSQL_OPT_SSL_MODE,
                  &(unsigned){SSL_MODE_DISABLED + tls_mode_of(options)});
    mysql_options(client, MYSQL_OPT_GET_SERVER_PUBLIC_KEY, &(bool){true});
#endif
    if (files->authorities)
        mysql_options(client, MYSQL_OPT_SSL_CA, files->authorities);
    if (files->key) {
        mysql_options(client, MYSQL_OPT_SSL_CERT, files->certificate);
        mysql_options(client, MYSQL_OPT_SSL_KEY, files->key);
    }
}

static void set_timeout(MYSQL *client, enum mysql_option timeout, int64_t millis)
{
    mysql_options(client, timeout, &(unsigned){(unsigned)((millis + 999) / 1000)});
}

static bool log_in(MYSQL *client, const DatabaseOptions *options, Error *error)
{
    /* As in JDBC, localhost means TCP. */
    bool by_socket = *options->hostname == '/';
    mysql_options(client, MYSQL_OPT_PROTOCOL,
                  &(unsigned){by_socket ? MYSQL_PROTOCOL_SOCKET : MYSQL_PROTOCOL_TCP});
    mysql_options(client, MYSQL_SET_CHARSET_NAME, "utf8mb4");
    mysql_options(client, MYSQL_OPT_LOCAL_INFILE, &(unsigned){0});
    set_timeout(client, MYSQL_OPT_CONNECT_TIMEOUT, options->connect_timeout_ms);
    set_timeout(client, MYSQL_OPT_WRITE_TIMEOUT, options->silence_timeout_ms);
    mysql_options(client, MYSQL_OPT_MAX_ALLOWED_PACKET, &(unsigned long){EVENT_SIZE_MAX});
    TlsFiles files = {0};
    if (tls_mode_of(options) != TLS_DISABLED &&
        !tls_files_open_for_database(options, &files, error))
        return false;
    set_tls(client, options, &files);
    bool is_open =
        mysql_real_connect(client, by_socket ? "localhost" : options->hostname, options->user,
                           options->password ? options->password : "", NULL,
                           (unsigned)options->port, by_socket ? options->hostname : NULL, 0);
    tls_files_close(&files);
    if (!is_open) {
        client_explain(client, "connect to the database", error);
        if ((options->sslkey || options->keystore) && strstr(error->message, "Lost connection"))
            error_add(error, error->kind, TLS_HANG_UP_ADVICE);
        return false;
    }
    if (tls_mode_of(options) >= TLS_REQUIRED && !mysql_get_ssl_cipher(client))
        return FAIL(error, ERROR_CONFIG,
                    "The server does not offer TLS. Turn it on there, or change database.ssl.mode "
                    "and any JDBC property that raises it.");
    return client_execute(client, "set up the session", "SET NAMES utf8mb4, autocommit = 1", error);
}

MYSQL *client_open_plain(const DatabaseOptions *options, int64_t answer_millis, Error *error)
{
    MYSQL *client = mysql_init(NULL);
    set_timeout(client, MYSQL_OPT_READ_TIMEOUT, answer_millis);
    if (log_in(client, options, error))
        return client;
    mysql_close(client);
    return NULL;
}

MYSQL *client_open_waiting(const DatabaseOptions *options, int64_t answer_millis, Error *error)
{
    MYSQL *client = client_open_plain(options, answer_millis, error);
    if (!client || client_execute(client, "set up the session",
                                  "SET sql_mode = '', time_zone = '+00:00', "
                                  "sql_select_limit = 18446744073709551615",
                                  error))
        return client;
    mysql_close(client);
    return NULL;
}

MYSQL *client_open(const DatabaseOptions *options, Error *error)
{
    return client_open_waiting(options, options->silence_timeout_ms, error);
}

int client_socket(MYSQL *client)
{
#ifdef WITH_MARIADB_CONNECTOR
    return mysql_get_socket(client);
#else
    return client->net.vio ? client->net.fd : -1;
#endif
}

int client_duplicate_socket(MYSQL *client)
{
    return dup(client_socket(client));
}

void client_hang_up(MYSQL *client)
{
    shutdown(client_socket(client), SHUT_RDWR);
}

bool client_is_mariadb(MYSQL *client)
{
    return strstr(mysql_get_server_info(client), "MariaDB") != NULL;
}

bool client_query(MYSQL *client, Arena *arena, const char *task, const char *query, Rows *rows,
                  Error *error)
{
    *rows = (Rows){0};
    MYSQL_RES *result = mysql_query(client, query) == 0 ? mysql_store_result(client) : NULL;
    if (!result) {
        if (mysql_errno(client))
            client_explain(client, task, error);
        return mysql_errno(client) == 0;
    }
    rows->cells = arena_take_zeroed(arena, mysql_num_rows(result) * sizeof *rows->cells);
    for (MYSQL_ROW row; (row = mysql_fetch_row(result)); rows->count++)
        for (size_t i = 0; i < mysql_num_fields(result) && i < COUNT_OF(*rows->cells); i++)
            rows->cells[rows->count][i] = row[i] ? arena_copy_text(arena, row[i]) : NULL;
    mysql_free_result(result);
    return true;
}

bool client_execute(MYSQL *client, const char *task, const char *query, Error *error)
{
    Arena arena = {.allocator = HEAP};
    Rows rows;
    bool done = client_query(client, &arena, task, query, &rows, error);
    arena_free(&arena);
    return done;
}

void client_end_thread(MYSQL *client, unsigned long thread)
{
    char query[sizeof "KILL 18446744073709551615"];
    snprintf(query, sizeof query, "KILL %lu", thread);
    mysql_query(client, query);
}

bool client_is_lost(MYSQL *client)
{
    enum { FIRST_CLIENT_ERROR = 2000, LAST_CLIENT_ERROR = 2999 };
    return mysql_errno(client) >= FIRST_CLIENT_ERROR && mysql_errno(client) <= LAST_CLIENT_ERROR;
}

const char *client_literal(MYSQL *client, Arena *arena, const char *text)
{
    char *escaped = ARENA_NEW(arena, char, strlen(text) * 2 + 1);
    mysql_real_escape_string(client, escaped, text, strlen(text));
    return arena_format(arena, "'%s'", escaped);
}
