/* How much was delivered of a transaction that is not finished, so that a restart sends only the
 * rest. It counts each table's rows, which holds under another config and on another server. */
#pragma once

#include "assembler.h"

#define GROUP_PROGRESS_MEMBER "unfinished"

typedef struct GroupProgress {
    const Assembler *assembler; /* has the open transaction */
    json_object *accepted;      /* by transaction, database and table */
    json_object *finished;      /* those of its transactions that the next accept removes */
    json_object *current;       /* in `accepted`, or NULL */
    uint64_t group_number;
    RowCount *moved;
    RowCount beginnings;
    RowCount statements;
} GroupProgress;

void group_progress_load(GroupProgress *progress, const Assembler *assembler,
                         json_object *position);
void group_progress_store(const GroupProgress *progress, json_object *position);
void group_progress_free(GroupProgress *progress);

/* Adds the transactions that a stored position has only a part of. */
void group_progress_add_gtids(json_object *position, GtidSet *gtids);

void group_progress_begin(GroupProgress *progress);
void group_progress_finish(GroupProgress *progress);

/* Counts a row whose frames begin at `start`, and takes its records out if they were delivered. */
void group_progress_count(GroupProgress *progress, RowCount *count, ByteBuffer *out, size_t start);

/* All that was counted is delivered. */
void group_progress_accept(GroupProgress *progress);
