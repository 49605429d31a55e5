/* A connection, through Oracle's libmysqlclient or MariaDB's connector. */
#pragma once

#include "core/options.h"

#include <mysql.h>

/* MariaDB's connector defines it. */
#ifdef MARIADB_PACKAGE_VERSION
#define WITH_MARIADB_CONNECTOR
#endif

/* Call once, before there are threads. */
void client_prepare(const Options *options);

MYSQL *client_open(const DatabaseOptions *options, Error *error);

/* A limit of 0 on the wait for an answer is none. */
MYSQL *client_open_waiting(const DatabaseOptions *options, int64_t answer_millis, Error *error);

/* The same, with the server's own settings for a session. */
MYSQL *client_open_plain(const DatabaseOptions *options, int64_t answer_millis, Error *error);

bool client_is_mariadb(MYSQL *client);

int client_socket(MYSQL *client);

/* For another thread to shut down. The library closes its own when the connection is lost. */
int client_duplicate_socket(MYSQL *client);

/* Only mysql_close() is left to do. */
void client_hang_up(MYSQL *client);

typedef struct Rows {
    size_t count;
    const char *(*cells)[12]; /* NULL for NULL */
} Rows;

/* Gives the first twelve columns of any result, in `arena`. `task` completes the words "Cannot …".
 */
bool client_query(MYSQL *client, Arena *arena, const char *task, const char *query, Rows *rows,
                  Error *error);
bool client_execute(MYSQL *client, const char *task, const char *query, Error *error);

/* Ends another connection, as far as it can. The server goes on with a statement whose client has
 * left, and keeps its locks. */
void client_end_thread(MYSQL *client, unsigned long thread);

/* Whether the last failure was of the connection, and not the server's answer. */
bool client_is_lost(MYSQL *client);

/* Whether the last failure was for want of a privilege. */
bool client_is_denied(MYSQL *client);

/* With its quotes. */
const char *client_literal(MYSQL *client, Arena *arena, const char *text);

/* Sorts the last failure by its number, and adds the way out. */
void client_explain(MYSQL *client, const char *task, Error *error);

/* The same, for a statement that the user has a part in. Most refusals of it would come again. */
bool client_explain_statement(MYSQL *client, const char *task, Error *error);
