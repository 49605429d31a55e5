#include "runtime/checkpoints.h"

#include "runtime/system.h"

/* A commit stalls the sink, so it is rare while there is work, and prompt once there is none. */
enum { WAIT_MILLIS = 100, PROMPT_BUSY_MILLIS = 1000, PROMPT_IDLE_MILLIS = 50 };

void checkpoints_free(Checkpoints *checkpoints)
{
    position_free(&checkpoints->stored);
    position_free(&checkpoints->storing);
    json_object_put(checkpoints->sent);
    arena_free(&checkpoints->entry_arena);
}

bool checkpoints_deliver(Checkpoints *checkpoints, Bytes message, Error *error)
{
    if (!checkpoints->first_delivery)
        checkpoints->first_delivery = clock_millis();
    return checkpoints->sink->deliver(checkpoints->sink, message, error);
}

static bool has_open_transaction(const Checkpoints *checkpoints)
{
    return checkpoints->first_delivery && checkpoints->sink->transaction_millis_max;
}

/* Takes over `position`. */
static void begin_with(Checkpoints *checkpoints, json_object *position)
{
    checkpoints->entries = (Properties){0};
    arena_reset(&checkpoints->entry_arena);
    checkpoints->storing = position_prepare(&checkpoints->entry_arena, checkpoints->options->name,
                                            &checkpoints->stored, position, &checkpoints->entries);
    checkpoints->sink->checkpoint(checkpoints->sink, &checkpoints->entries);
}

static void begin(Checkpoints *checkpoints)
{
    json_object *position;
    WITH_SOURCE(checkpoints->keeper, position = checkpoints->source->position(checkpoints->source));
    bool is_needed = has_open_transaction(checkpoints) ||
                     !json_object_equal(position, checkpoints->stored.source);
    checkpoints->last_begun = clock_millis();
    checkpoints->first_delivery = 0;
    checkpoints->is_put_off = false;
    if (is_needed)
        begin_with(checkpoints, position);
    else
        json_object_put(position);
}

static bool poll_sink(Checkpoints *checkpoints, int wait_millis, Error *error)
{
    bool stored = false;
    if (!checkpoints->sink->poll(checkpoints->sink, wait_millis, &stored, error))
        return false;
    if (!stored)
        return true;
    position_free(&checkpoints->stored);
    checkpoints->stored = checkpoints->storing;
    checkpoints->storing = (StoredPosition){0};
    if (checkpoints->confirms)
        WITH_SOURCE(checkpoints->keeper,
                    checkpoints->source->confirm(checkpoints->source, checkpoints->stored.source));
    return true;
}

bool checkpoints_may_cut(Checkpoints *checkpoints)
{
    Source *source = checkpoints->source;
    bool is_exact = !has_open_transaction(checkpoints) || !source->reach_exact_point;
    if (!is_exact)
        WITH_SOURCE(checkpoints->keeper, is_exact = source->reach_exact_point(source));
    return is_exact;
}

static bool is_due(const Checkpoints *checkpoints, bool is_idle)
{
    int64_t elapsed = clock_millis() - checkpoints->last_begun;
    return elapsed >= checkpoints->options->position_interval_ms ||
           (checkpoints->first_delivery && checkpoints->sink->wants_prompt_checkpoints &&
            elapsed >= (is_idle ? PROMPT_IDLE_MILLIS : PROMPT_BUSY_MILLIS));
}

bool checkpoints_tend(Checkpoints *checkpoints, bool is_idle, Error *error)
{
    if (!checkpoints->storing.source && (checkpoints->is_put_off || is_due(checkpoints, is_idle))) {
        checkpoints->is_put_off =
            !checkpoints_may_cut(checkpoints) && clock_millis() - checkpoints->first_delivery <
                                                     checkpoints->sink->transaction_millis_max;
        if (!checkpoints->is_put_off)
            begin(checkpoints);
    }
    return poll_sink(checkpoints, 0, error);
}

static bool await(Checkpoints *checkpoints, int64_t deadline, Error *error)
{
    while (checkpoints->storing.source)
        if (!poll_sink(checkpoints, WAIT_MILLIS, error) || clock_millis() > deadline)
            return false;
    return true;
}

bool checkpoints_settle(Checkpoints *checkpoints, int64_t deadline, Error *error)
{
    if (!await(checkpoints, deadline, error))
        return false;
    begin(checkpoints);
    return await(checkpoints, deadline, error) && poll_sink(checkpoints, 0, error);
}

void checkpoints_note_sent(Checkpoints *checkpoints)
{
    if (checkpoints->sink->transaction_millis_max ||
        !(checkpoints->first_delivery || checkpoints->storing.source))
        return;
    json_object_put(checkpoints->sent);
    WITH_SOURCE(checkpoints->keeper,
                checkpoints->sent = checkpoints->source->position(checkpoints->source));
    json_object_object_del(checkpoints->sent, "parts");
}

static bool are_same(const StoredPosition *a, const StoredPosition *b)
{
    return a->summary && b->summary && strcmp(a->summary, b->summary) == 0;
}

bool checkpoints_load(Checkpoints *checkpoints, Error *error)
{
    StoredPosition loaded = {0};
    checkpoints->confirms = checkpoints->is_put_off = false;
    checkpoints->first_delivery = 0;
    if (!position_load(checkpoints->sink, checkpoints->options->name, &loaded, error)) {
        position_free(&loaded);
        return false;
    }
    /* If another instance has gone on meanwhile, it has judged the server. */
    bool is_ours =
        are_same(&loaded, &checkpoints->stored) || are_same(&loaded, &checkpoints->storing);
    position_free(&checkpoints->stored);
    position_free(&checkpoints->storing);
    checkpoints->stored = loaded;
    if (checkpoints->sent && is_ours) {
        json_object *position = position_without(loaded.source, POSITION_SENT);
        json_object_object_add(position, POSITION_SENT, json_object_get(checkpoints->sent));
        begin_with(checkpoints, position);
        if (!await(checkpoints, INT64_MAX, error))
            return false;
    }
    json_object_put(checkpoints->sent);
    checkpoints->sent = NULL;
    return true;
}
