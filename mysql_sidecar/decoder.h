/* A committed group to frames, a little at a time. */
#pragma once

#include "core/notices.h"
#include "group_progress.h"
#include "reselector.h"
#include "source_block.h"

typedef enum DecodeResult {
    DECODE_DONE,
    DECODE_FULL,        /* the output has reached its size; call again */
    DECODE_NEEDS_STORE, /* rows come next whose description is not stored yet; call again */
    DECODE_FAILED,
} DecodeResult;

/* `{.tables, .notices, .reselector, .is_mariadb, and the allocators}` is a new one, once its
 * `progress` is loaded. */
typedef struct Decoder {
    Tables *tables;
    Notices notices;
    Reselector reselector;
    bool is_mariadb;
    uint64_t stored_descriptions; /* their version, which the caller keeps */
    Arena event_arena;
    Arena row_arena;
    Arena query_arena;

    GroupProgress progress;

    Group *group;
    const LogPlace *end; /* of the group */
    SourceBlock source;
    Bytes transaction; /* its id; missing until its BEGIN is sent */
    uint64_t offset;   /* of the current event */

    /* The rest of a rows event. */
    Cursor rows;
    TableVersion *version;
    RowCount *row_count;
    Operation operation;
    Image before;
    Image after;
} Decoder;

void decoder_begin(Decoder *decoder, Group *group, const LogPlace *end);
DecodeResult decoder_continue(Decoder *decoder, ByteBuffer *out, size_t size, Error *error);
void decoder_free(Decoder *decoder);
