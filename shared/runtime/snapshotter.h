/* What a source provides so that its tables can be read. */
#pragma once

#include "core/part_writer.h"
#include "runtime/source.h"

typedef struct SnapshotTable {
    const char *identity; /* the same in every run */
    const char *schema;
    const char *name;
    const char *statement; /* the user's own SELECT, or NULL */
    int64_t row_estimate;
    /* While it stays the same, a later snapshot may go on from a bound of this one. NULL where
     * that could lose a value. */
    const char *version;
    void *own; /* the source's */
} SnapshotTable;

/* One consistent state of the database, and the connections that see it. */
typedef struct Round {
    const Options *options;
    Arena arena;
    bool sets_start; /* nothing was ever sent, so the stream is to start at exactly this state */
    size_t reader_count;
    const struct SnapshotProgress *progress;
    bool *has_met; /* the table of each of the user's statements */

    /* The source fills in the rest. */
    void **readers;
    SnapshotTable *tables;
    size_t table_count;
    bool may_drop_updates; /* beyond what the options say */
    bool is_incomplete;    /* DDL took a table from this state, so another round must follow */
} Round;

/* Whether the config and the progress so far leave the table to be read. Sets its statement. */
Match round_wants(const Round *round, SnapshotTable *table, Error *error);

/* A range of a table, between bounds that only the source understands. NULL is the table's end. */
typedef struct Part {
    const SnapshotTable *table;
    const char *from;
    const char *to;
} Part;

/* Waits for room. False once the round is being closed. */
typedef bool PartHandler(void *context, PartMessage message);

typedef struct Snapshotter {
    /* After connect(): whether it found no position that the stream could go on from. */
    bool (*is_fresh)(Source *source);

    /* Whether the stream, which is not read meanwhile, still keeps a second instance out. */
    bool (*is_held)(Source *source, Error *error);

    /* The first round comes before start(). Readers that it leaves are closed, also on failure. */
    bool (*open)(Source *source, Round *round, Error *error);

    /* May be NULL. The next message of what goes before the first row, or a missing one. */
    bool (*introduce)(Source *source, Bytes *message, Error *error);

    /* These two run in a thread for each reader. The first sets `to`, in `arena`. */
    bool (*split)(void *reader, Part *part, Arena *arena, Error *error);
    bool (*read)(void *reader, const Part *part, PartHandler *handle, void *context, Error *error);

    /* From another thread: makes those two fail soon. */
    void (*interrupt)(void *reader);
    void (*close)(void *reader);
} Snapshotter;
