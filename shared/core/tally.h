/* Counts the events of a transaction, in all and for each table. */
#pragma once

#include "core/cell.h"

enum { TALLY_BUCKET_COUNT = 1024 };

typedef struct TallyName {
    const char *text;
    uint32_t hash;
} TallyName;

/* `{.arena.allocator = …}` is an empty tally. */
typedef struct Tally {
    Arena arena;
    int64_t total;
    struct TableCount **tables; /* in the order of their first events */
    size_t table_count;
    struct TableCount *buckets[TALLY_BUCKET_COUNT];
} Tally;

TallyName tally_name(const char *text);

/* Counts one more event, and returns its place among its table's. */
int64_t tally_add(Tally *tally, TallyName table);

/* For the last events that were counted, which were not sent after all. */
void tally_take_back(Tally *tally, TallyName table, int64_t count);

int64_t tally_count(const Tally *tally, TallyName table);

/* For an empty tally that goes on from another's counts. */
void tally_resume(Tally *tally, TallyName table, int64_t total, int64_t count);

/* A list of structs of a table's name and its count, good until the tally is cleared. */
Cell tally_by_table(Tally *tally);

void tally_clear(Tally *tally);
