/* The binlog's part of an event's `source` block. */
#pragma once

#include "assembler.h"

typedef enum SourceCell {
    SOURCE_SERVER_ID,
    SOURCE_GTID,
    SOURCE_FILE,
    SOURCE_OFFSET,
    SOURCE_ROW,
    SOURCE_THREAD,
    SOURCE_CELL_COUNT
} SourceCell;

typedef struct SourceBlock {
    Cell cells[SOURCE_CELL_COUNT];
    char gtid[GTID_TEXT_MAX];
    int64_t commit_micros;
} SourceBlock;

const Connector *source_block_connector(bool is_mariadb);

/* The block points into the group. */
void source_block_begin(SourceBlock *block, const Group *group, bool is_mariadb);

/* Makes the event the encoder's moment, at its row 0. */
void source_block_move_to(SourceBlock *block, const Event *event, Encoder *encoder);
