/* Raw binlog events from a server. Each dump has a connection of its own. */
#pragma once

#include "client.h"
#include "event.h"
#include "gtids.h"

typedef struct DumpRequest {
    uint32_t server_id; /* 0 for a look that ends with the log, and that no other reader notices */
    const GtidSet *gtids; /* start after these, or if NULL at `place` */
    const LogPlace *place;
} DumpRequest;

typedef struct Dump {
    MYSQL *client;
    int socket; /* our own descriptor, since the library closes its own on any failure */
#ifndef WITH_MARIADB_CONNECTOR
    MYSQL_RPL stream;
#endif
} Dump;

/* Call dump_close() whatever the result. */
bool dump_open(Dump *dump, const DatabaseOptions *options, const DumpRequest *request,
               Error *error);
void dump_close(Dump *dump);

/* Blocks. Gives missing bytes at the end of a look. The packet is good until the next call. */
bool dump_next(Dump *dump, Bytes *packet, Error *error);

/* Makes dump_next() fail in another thread. */
void dump_interrupt(Dump *dump);

#define START_ANEW \
    "With snapshot.mode=when_needed, Rowcast sends all rows again and goes on from there; it " \
    "cannot " \
    "tell consumers of the deletes that are gone."
