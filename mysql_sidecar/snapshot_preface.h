/* The made-up DDL with which Debezium describes the tables before their rows. */
#pragma once

#include "tables.h"

/* `{0}` has sent nothing. */
typedef struct Preface {
    Arena arena;
    TableName *names;
    size_t count;
    size_t step;
    bool has_no_rows; /* after it, so that its own last record is marked as the last */
} Preface;

/* Appends the next few records, or none at the end. */
bool preface_continue(Preface *preface, const Tables *tables, const LogPlace *place,
                      ByteBuffer *out, Error *error);
void preface_free(Preface *preface);
