/* Runs a SELECT and turns its rows into cells. It uses the binary protocol: printing numbers and
 * times takes the server as long as all else, and rounds floats. */
#pragma once

#include "client.h"
#include "core/table.h"

typedef struct SelectedColumn {
    const Column *column; /* its type says how the value is read */
    Cell *cell;           /* where it goes */
} SelectedColumn;

typedef struct Select {
    const char *text;
    const char *task;        /* completes the words "Cannot …" */
    SelectedColumn *columns; /* one for each of the result's, or none */
    size_t column_count;
} Select;

/* The cells are good until it returns. */
typedef bool RowHandler(void *context, bool is_last, Error *error);

/* A failure among the rows ends the connection, since the rest would have to be read. */
bool selected_rows_read(MYSQL *client, const Select *select, RowHandler *handle, void *context,
                        Error *error);
