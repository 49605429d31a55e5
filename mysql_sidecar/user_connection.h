/* The connection that runs the config's own statements. */
#pragma once

#include "client.h"

/* `{options}` opens at its first use, and again after a failure. */
typedef struct UserConnection {
    const DatabaseOptions *options;
    MYSQL *client;
} UserConnection;

bool user_connection_execute(UserConnection *connection, const char *statement, Error *error);
void user_connection_close(UserConnection *connection);
