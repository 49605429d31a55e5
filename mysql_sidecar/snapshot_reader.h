/* One of a snapshot's connections. It reads ranges of a table's key. */
#pragma once

#include "runtime/snapshotter.h"
#include "server.h"
#include "table_version.h"

typedef struct Reader {
    MYSQL *client;
    int socket;
    VersionContext context;
    const LogPlace *place;
    const char *condition; /* of an incremental snapshot, in place of a part's bounds */
    uint32_t server_id;    /* only its rows show one */
} Reader;

/* In the round's arena. */
Reader *snapshot_reader_open(Round *round, VersionContext context, const LogPlace *place,
                             Error *error);

/* Sets what `table` has of its description, which must last as long as the round. */
void snapshot_table_describe(Round *round, const Server *server, SnapshotTable *table,
                             Description *description);

bool snapshot_reader_split(void *reader, Part *part, Arena *arena, Error *error);
bool snapshot_reader_read(void *reader, const Part *part, PartHandler *handle, void *context,
                          Error *error);
void snapshot_reader_interrupt(void *reader);
void snapshot_reader_close(void *reader);
