/* The transaction that Debezium's offset points into, and how much of it Debezium has delivered.
 * Where that is in doubt it counts for less, since a repeat loses nothing. */
#pragma once

#include "core/options.h"
#include "runtime/json.h"
#include "table_map.h"

typedef struct MappedTable {
    uint64_t id;
    const char *database; /* NULL unless it is captured */
    const char *table;
    TableMap map;
} MappedTable;

/* `{options, is_mariadb, begin, events, rows}` and the allocators make a new one. */
typedef struct AdoptedGroup {
    const Options *options;
    bool is_mariadb;
    uint64_t begin; /* the offset of its BEGIN */
    int64_t events; /* from there, that are delivered */
    int64_t rows;   /* of the next one */
    Arena arena;
    Arena scratch;

    int64_t index; /* of the next event as Debezium counts, once it has begun */
    bool has_begun;
    bool is_in_doubt;
    bool has_rest;
    bool has_met_rows;
    MappedTable *tables;
    size_t table_count;
    json_object *delivered; /* the number of rows, by database and table */
} AdoptedGroup;

/* For each of its events, and for those in a compressed one in that one's place. */
bool adopted_group_take(AdoptedGroup *group, const Event *event, Error *error);

/* After the last. NULL if all of it must be sent, and otherwise as group_progress.h stores it. */
json_object *adopted_group_progress(const AdoptedGroup *group);
bool adopted_group_is_delivered(const AdoptedGroup *group);

void adopted_group_free(AdoptedGroup *group);

/* `mapped->database` stays NULL for a table that is not captured. */
bool mapped_table_parse(Arena *arena, const Options *options, bool is_mariadb, const Event *event,
                        MappedTable *mapped, Error *error);
