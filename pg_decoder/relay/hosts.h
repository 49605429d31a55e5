/* Choosing among the servers that database.hostname lists. */
#pragma once

#include "core/options.h"

#include <libpq-fe.h>

typedef PGconn *HostOpener(const DatabaseOptions *one_host, const void *context, Error *error);

/* A connection to the server that suits database.targetServerType best. */
PGconn *hosts_connect(const DatabaseOptions *options, HostOpener *open_host, const void *context,
                      Error *error);

/* Makes `options` name only the server of `connection`, and good for as long as that lasts. */
void hosts_pin(DatabaseOptions *options, const PGconn *connection);

bool host_is_standby(const PGconn *connection);
