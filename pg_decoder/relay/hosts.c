#include "hosts.h"

#include "runtime/system.h"

#include <stdlib.h>

enum { PORT_MAX = 65535 };

/* The higher the better. A primary gets its timeline on top of its rank. */
#define RANK_UNFIT 0
#define RANK_FALLBACK (UINT64_C(1) << 32)
#define RANK_WANTED (UINT64_C(2) << 32)

bool host_is_standby(const PGconn *connection)
{
    const char *value = PQparameterStatus(connection, "in_hot_standby");
    return value && strcmp(value, "on") == 0;
}

void hosts_pin(DatabaseOptions *options, const PGconn *connection)
{
    options->hostname = PQhost(connection);
    options->port = strtol(PQport(connection), NULL, 10);
}

/* As in a JDBC URL: HOST, HOST:PORT or [ADDRESS]:PORT. A bare IPv6 address has no port. */
static bool take_host(Arena *arena, const char **rest, DatabaseOptions *one, Error *error)
{
    *rest += strspn(*rest, " ");
    size_t length = strcspn(*rest, ",");
    char *host = arena_copy(arena, *rest, length);
    *rest = (*rest)[length] ? *rest + length + 1 : NULL;
    while (length > 0 && host[length - 1] == ' ')
        host[--length] = '\0';
    char *bracket = *host == '[' ? strchr(host, ']') : NULL;
    char *colon = *host == '/' ? NULL : strchr(bracket ? bracket : host, ':');
    char *end = "";
    if (colon && !strchr(colon + 1, ':')) {
        one->port = strtol(colon + 1, &end, 10);
        *colon = '\0';
    }
    if (bracket)
        *bracket = '\0';
    one->hostname = bracket ? host + 1 : host;
    return (*one->hostname && !*end && one->port > 0 && one->port <= PORT_MAX) ||
           FAIL(error, ERROR_CONFIG,
                "database.hostname must list hosts between commas, each as HOST or HOST:PORT.");
}

/* A former primary that comes back still takes writes, but is on an earlier timeline. */
static uint64_t timeline_of(PGconn *primary)
{
    PGresult *result = PQexec(
        primary,
        "SELECT pg_catalog.left(pg_catalog.pg_walfile_name(pg_catalog.pg_current_wal_lsn()), 8)");
    uint64_t timeline = PQntuples(result) > 0 ? strtoul(PQgetvalue(result, 0, 0), NULL, 16) : 0;
    PQclear(result);
    return timeline;
}

static uint64_t rank_of(PGconn *connection, ServerType type, bool has_rivals)
{
    bool is_standby = host_is_standby(connection);
    bool wants_standby = type >= SERVER_SECONDARY;
    bool insists = type != SERVER_ANY && type != SERVER_PREFER_PRIMARY &&
                   type != SERVER_PREFER_SECONDARY && type != SERVER_PREFER_SLAVE;
    if (is_standby != wants_standby && insists)
        return RANK_UNFIT;
    return (is_standby == wants_standby ? RANK_WANTED : RANK_FALLBACK) +
           (is_standby || !has_rivals ? 0 : timeline_of(connection));
}

PGconn *hosts_connect(const DatabaseOptions *options, HostOpener *open_host, const void *context,
                      Error *error)
{
    Arena arena = {.allocator = HEAP};
    PGconn *best = NULL;
    uint64_t best_rank = RANK_UNFIT;
    Error failures = {0};
    for (const char *rest = options->hostname; rest;) {
        DatabaseOptions one = *options;
        Error failure = {0};
        if (!take_host(&arena, &rest, &one, &failure)) {
            PQfinish(best);
            best = NULL;
            failures = failure;
            break;
        }
        PGconn *connection = open_host(&one, context, &failure);
        uint64_t rank = connection ? rank_of(connection, options->server_type,
                                             strchr(options->hostname, ',') != NULL)
                                   : RANK_UNFIT;
        if (connection && rank == RANK_UNFIT)
            error_set(&failure, ERROR_TRANSIENT,
                      "The server %s:%s is a %s, which database.targetServerType rules out.",
                      one.hostname, PQport(connection),
                      host_is_standby(connection) ? "standby" : "primary");
        /* One server that may come back is reason enough to try again. */
        if (failure.kind)
            error_add(&failures, failures.kind == ERROR_TRANSIENT ? failures.kind : failure.kind,
                      "%s", failure.message);
        PQfinish(rank > best_rank ? best : connection);
        if (rank > best_rank) {
            best = connection;
            best_rank = rank;
        }
    }
    arena_free(&arena);
    if (!best)
        *error = failures;
    return best;
}
