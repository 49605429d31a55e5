/* Events to committed transactions. The log also holds rows that are later rolled back, so nothing
 * of a group is handed on before its end. */
#pragma once

#include "binlog_position.h"
#include "event_bodies.h"
#include "origins.h"
#include "payload.h"
#include "spool.h"
#include "tables.h"

/* The table maps, rows and statements of one transaction that concern us. */
typedef struct Group {
    GroupStart start;
    char file[LOG_NAME_SIZE];
    int64_t thread;       /* -1 where the log does not say */
    bool rows_are_undone; /* a rollback leaves only the statements' effects on other engines */
    bool is_foreign;      /* its origin's rows are left out */
    bool has_bounds;      /* its BEGIN and END are sent */
    Event first;          /* these two have no bodies */
    Event last;
    /* Each table map and rows event with its KnownTable. With include.query, an EVENT_ROWS_QUERY of
     * the bare text, or of none, comes before the table maps of each statement. */
    Spool spool;

    /* While it is prepared. */
    char *xid;
    LogPoint before;
    struct Group *next;
} Group;

typedef struct Savepoint {
    const char *name;
    uint64_t spool_size;
} Savepoint;

typedef struct MappedId {
    uint64_t id;
    KnownTable *table;
} MappedId;

typedef struct Assembler {
    const Options *options;
    Tables *tables;
    Origins origins;
    BinlogPosition position; /* past every finished group */
    LogPoint read; /* behind `position` while the log is read again for a prepared group */

    GroupStart start; /* of the open group */
    Group *current;
    bool is_open;
    bool is_transaction;
    bool is_repeat;
    bool has_ended;
    Group *committed; /* `current`, a prepared one, or NULL */
    Group *prepared;  /* the oldest first */
    Group *concluded; /* the prepared one that the open group commits or rolls back */

    MappedId *mapped; /* for the current statement */
    size_t mapped_count;
    size_t mapped_room;
    ByteBuffer query; /* of the current statement */
    bool query_is_due;
    Arena group_arena;
    Savepoint *savepoints;
    size_t savepoint_count;
    size_t savepoint_room;
    PayloadReader payloads;

    LogPlace next;
} Assembler;

void assembler_init(Assembler *assembler, const Options *options, Tables *tables,
                    const BinlogPosition *position);
void assembler_free(Assembler *assembler);

/* `next` is the place after the event. If `committed` is then set, decode that group and call
 * assembler_finish() before the next event. */
bool assembler_take(Assembler *assembler, const Event *event, const LogPlace *next, Error *error);

typedef struct GroupId {
    char text[LOG_NAME_SIZE + GTID_TEXT_MAX];
} GroupId;

/* Names the committed group in a way that every server with these GTIDs agrees on. */
GroupId assembler_group_id(const Assembler *assembler);
GroupId group_id_of(const GroupStart *start, bool by_gtid, bool is_mariadb, const LogPlace *end);

/* Moves the position past the committed group. */
void assembler_finish(Assembler *assembler);
