/* What Debezium's ReselectColumnsPostProcessor asks the database for again. The source does the
 * asking. */
#pragma once

#include "core/encoder.h"

typedef struct Reselection {
    const bool *is_listed; /* for each column */
    const size_t *key;     /* the columns that find the row */
    size_t key_count;
} Reselection;

/* Sets the plan's `reselection`, unless none applies to the table, and has its key read. `table`
 * has the table's own key. */
bool reselect_plan(TablePlan *plan, const Table *table, bool *is_read, Error *error);

bool reselect_wants_cell(const TablePlan *plan, const Cell *after, size_t column);

/* Whether it wants any, once the old row has given what it has. */
bool reselect_wants_change(const TablePlan *plan, const Change *change);

/* Reports why the columns stay as they are. False where that stops the run. */
bool reselect_give_up(const Options *options, const char *schema, const char *table,
                      const char *cause, void (*warn)(const char *message), Error *error);

#define RESELECT_ROW_IS_GONE "the row is no longer there"
