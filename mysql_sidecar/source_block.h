/* The binlog's part of an event's `source` block. */
#pragma once

#include "assembler.h"
#include "core/digits.h"

typedef enum SourceCell {
    SOURCE_SERVER_ID,
    SOURCE_GTID,
    SOURCE_FILE,
    SOURCE_OFFSET,
    SOURCE_ROW,
    SOURCE_THREAD,
    SOURCE_QUERY,
    SOURCE_CELL_COUNT
} SourceCell;

typedef struct SourceBlock {
    Cell cells[SOURCE_CELL_COUNT];
    char gtid[GTID_TEXT_MAX];
    char place[LOG_NAME_SIZE + sizeof "file=,pos=" + INTEGER_TEXT_MAX];
    int64_t commit_micros;
} SourceBlock;

enum { SOURCE_FIELD_COUNT = 8 };

/* It points into itself. */
typedef struct SourceLayout {
    Connector connector;
    SourceField fields[SOURCE_FIELD_COUNT];
} SourceLayout;

void source_block_lay_out(SourceLayout *layout, bool is_mariadb, bool has_query);

/* Named after the config's connector class, or else after the server. */
void source_block_lay_out_for(SourceLayout *layout, const Options *options, bool is_mariadb);

/* The block points into the group. */
void source_block_begin(SourceBlock *block, const Group *group, bool is_mariadb);

/* Makes the event the encoder's moment, at its row 0. */
void source_block_move_to(SourceBlock *block, const Event *event, Encoder *encoder);

/* Makes the start of a snapshot the encoder's moment. The block points into `place`. */
void source_block_for_snapshot(SourceBlock *block, const LogPlace *place, uint32_t server_id,
                               Encoder *encoder);

/* The id of the group that the block began with, for transaction metadata. */
Bytes source_block_transaction(SourceBlock *block, const Group *group);
