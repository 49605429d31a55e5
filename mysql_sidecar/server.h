/* The connection for questions, and what it learns of the server. */
#pragma once

#include "binlog_position.h"
#include "client.h"
#include "runtime/source.h"

typedef struct Server {
    const DatabaseOptions *options;
    MYSQL *client;
    uint32_t own_id;
    uint32_t reader_id;
    bool is_mariadb;
    bool has_gtids;
    bool folds_case;
    bool logs_queries; /* by default */
    bool logs_whole_rows;
    char identity[64];
    int64_t last_ping;
    int64_t last_look; /* at the socket */
} Server;

/* Both of these connect if need be, from `{0}`. Call server_close() whatever the result. The first
 * is as in Link; the second checks the settings, and reserves the reader's server id. */
Claim server_claim(Server *server, const Options *options, Error *error);
bool server_open(Server *server, const Options *options, Error *error);
void server_close(Server *server);

/* For a connection that locks tables: whoever next claims the connector ends it. */
bool server_mark_reader(MYSQL *client, const Options *options, Error *error);

/* Call often. The server ends a silent connection, and so frees a dead instance's lock. */
bool server_keep_lock(Server *server, Error *error);

/* Whether the server takes two names, such as those of savepoints, for the same. */
bool server_compare_names(Server *server, const char *a, const char *b, bool *are_equal,
                          Error *error);

/* Names of databases between commas. Either may be NULL or empty. */
typedef struct LogFilters {
    const char *logged;
    const char *ignored;
} LogFilters;

bool server_read_filters(Server *server, Arena *arena, LogFilters *filters, Error *error);

/* The name of the setting that logs the statement before its rows. */
const char *server_query_setting(const Server *server);

/* The two ends of the binlog. The point's set is empty before. */
bool server_find_beginning(Server *server, LogPoint *beginning, Error *error);
bool server_find_end(Server *server, LogPoint *end, Error *error);

/* Whether the binlog still has that file, and it ends before the place. */
Match server_file_ends_before(Server *server, const LogPlace *place, Error *error);

/* Whether it is applying another server's changes. */
Match server_is_replicating(Server *server, Error *error);

/* Whether the binlog has, or had, these very transactions. `end` is the server's. */
Match server_has_logged(Server *server, const LogPoint *end, const GtidRange *range, Error *error);

/* Only MariaDB can tell. The point has its place before. */
bool server_find_gtids_at(Server *server, Arena *arena, LogPoint *point, Error *error);
