/* The threads that read a round's tables, part by part and in order, into a bounded queue. */
#pragma once

#include "runtime/snapshotter.h"

typedef struct Workers Workers;

typedef enum ItemKind { ITEM_ROWS, ITEM_EDGE, ITEM_PART_END, ITEM_FAILURE } ItemKind;

/* One block, which the taker frees. */
typedef struct Item {
    struct Item *next;
    ItemKind kind;
    size_t table;   /* its index in the round */
    size_t part;    /* counted from 0 in each table */
    const char *to; /* the part's end; good as long as the workers */
    int32_t row_count;
    Bytes message; /* of a failure, an Error */
} Item;

/* `starts` has the bound from which each table is read. NULL on failure. */
Workers *workers_start(const Snapshotter *snapshotter, const Round *round, const char **starts,
                       Error *error);

/* NULL if none waits. The descriptor then becomes readable with the next. */
Item *workers_take(Workers *workers);
int workers_descriptor(const Workers *workers);

void workers_stop(Workers *workers);

/* While it is on, a part that a restart could begin with waits until all before it are read. */
void workers_take_turns(Workers *workers, bool on);
