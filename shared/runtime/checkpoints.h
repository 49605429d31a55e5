/* When and how a source's position gets into the sink, and is then confirmed to the source. */
#pragma once

#include "runtime/keeper.h"
#include "runtime/position.h"

typedef struct Checkpoints {
    const Options *options;
    Keeper *keeper;
    Source *source;
    Sink *sink;
    bool confirms; /* once the source has started */

    StoredPosition stored;
    StoredPosition storing; /* empty unless a checkpoint is under way */
    json_object *sent;      /* past `stored` and `storing`, on a connection that was lost */
    Properties entries;
    Arena entry_arena;
    int64_t last_begun;
    int64_t first_delivery; /* since then, or 0 */
    bool is_put_off;        /* until the source is at an exact point */
} Checkpoints;

/* Drops the one that is under way, and reads what the sink has. */
bool checkpoints_load(Checkpoints *checkpoints, Error *error);

/* Call when the connection is lost. The next load stores the position as POSITION_SENT. */
void checkpoints_note_sent(Checkpoints *checkpoints);

void checkpoints_free(Checkpoints *checkpoints);

bool checkpoints_deliver(Checkpoints *checkpoints, Bytes message, Error *error);

/* Begins one if it is due, and lets the sink work. Call it between messages. */
bool checkpoints_tend(Checkpoints *checkpoints, bool is_idle, Error *error);

/* Whether one taken now would keep the sink's promise to have each record once. */
bool checkpoints_may_cut(Checkpoints *checkpoints);

/* Waits until all that was accepted is acknowledged, and its position stored. */
bool checkpoints_settle(Checkpoints *checkpoints, int64_t deadline, Error *error);
