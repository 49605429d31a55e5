#include "runtime/run.h"

#include "core/notices.h"
#include "runtime/checkpoints.h"
#include "runtime/stop.h"
#include "runtime/system.h"

#include <inttypes.h>
#include <poll.h>
#include <unistd.h>

enum {
    TEND_MILLIS = 10,
    IDLE_MILLIS = 100,
    NAP_MICROS = 500,
    SMALL_MESSAGE_SIZE = 16 * 1024,
    RETRY_MILLIS_FIRST = 250,
    STEADY_MILLIS = 10000,
    SETTLE_AFTER_FAILURE_MILLIS = 10000,
    CLAIM_MILLIS = 20,
    STANDBY_MILLIS = 250,
    /* For an instance to notice that its lock is lost, and for its last requests to land. */
    HANDOVER_MILLIS = 1000,
    /* The server needs a moment to notice that the last instance is gone. */
    CLAIM_QUIETLY_MILLIS = 1000,
    CLAIM_MILLIS_MAX = 5000,
};

typedef struct Run {
    const Pipeline *pipeline;
    const Options *options;
    Source *source;
    Keeper keeper;
    Checkpoints checkpoints;
    int64_t heartbeat_due;
    bool has_greeted;    /* on this connection */
    bool is_established; /* it has streamed or stood by, so the config is not what fails */
    bool was_refused;    /* the lock, at any time */
    int64_t streaming_since;
} Run;

typedef enum Outcome {
    OUTCOME_DONE,
    OUTCOME_RECONNECT,
    OUTCOME_SOURCE_FAILED,
    OUTCOME_SINK_FAILED
} Outcome;

static bool settle(Run *run, Error *error)
{
    return checkpoints_settle(&run->checkpoints, INT64_MAX, error);
}

static bool send_heartbeat(Run *run, Error *error)
{
    ByteBuffer message = {.allocator = HEAP};
    message_begin(&message);
    if (!run->has_greeted)
        frame_put_greeting(&message, &run->options->shaping);
    run->has_greeted = true;
    notices_put_heartbeat(run->options, wall_clock_millis(), log_text, &message);
    message_end(&message);
    bool sent = checkpoints_deliver(&run->checkpoints, buffer_contents(&message), error);
    buffer_free(&message);
    return sent;
}

/* As in Debezium, a statement that fails does not stop the changes. */
static bool beat(Run *run, Error *error)
{
    const Options *options = run->options;
    if (options->heartbeat_interval_ms == 0 || clock_millis() < run->heartbeat_due)
        return true;
    /* The statement may wait long, which an open transaction must not. */
    if (options->heartbeat_query && run->pipeline->sink->wants_prompt_checkpoints &&
        checkpoints_may_cut(&run->checkpoints) && !settle(run, error))
        return false;
    Error failure = {0};
    if (options->heartbeat_query &&
        !run->pipeline->link->execute(run->pipeline->stream, options->heartbeat_query, &failure))
        log_line("heartbeat.action.query: %s", failure.message);
    run->heartbeat_due = clock_millis() + options->heartbeat_interval_ms;
    return send_heartbeat(run, error);
}

/* A reader that waits on its socket must be woken for each message, which costs the server more
 * than decoding a small transaction does. So right after a small message, sleep instead. */
static void wait_for_source(Run *run, bool after_small_message)
{
    struct pollfd readable = {.events = POLLIN};
    if (after_small_message) {
        usleep(NAP_MICROS);
        return;
    }
    WITH_SOURCE(&run->keeper, readable.fd = run->source->socket(run->source));
    bool has_duties =
        run->checkpoints.storing.source ||
        (run->checkpoints.first_delivery && run->pipeline->sink->wants_prompt_checkpoints);
    poll(&readable, 1, has_duties ? TEND_MILLIS : IDLE_MILLIS);
}

static bool deliver(Run *run, Bytes message, Error *error)
{
    if (!checkpoints_deliver(&run->checkpoints, message, error))
        return false;
    run->has_greeted = true;
    WITH_SOURCE(&run->keeper, run->source->accept(run->source));
    return true;
}

static void settle_after_failure(Run *run)
{
    checkpoints_settle(&run->checkpoints, clock_millis() + SETTLE_AFTER_FAILURE_MILLIS,
                       &(Error){0});
}

static Outcome stream(Run *run, Error *error)
{
    int64_t tend_due = 0;
    bool after_small_message = false;
    run->has_greeted = false;
    while (!stop_is_requested()) {
        Bytes message;
        ReadResult result;
        WITH_SOURCE(&run->keeper, result = run->source->read(run->source, &message, error));
        if (result == READ_CAUGHT_UP || result == READ_FAILED)
            return result == READ_FAILED ? OUTCOME_SOURCE_FAILED : OUTCOME_DONE;
        if (result == READ_RECONNECT)
            return OUTCOME_RECONNECT;
        if (result == READ_WORK)
            run->source->work(run->source);
        if ((result == READ_MESSAGE && !deliver(run, message, error)) ||
            (result == READ_STORE_FIRST && !settle(run, error)))
            return OUTCOME_SINK_FAILED;
        if (result == READ_IDLE || run->checkpoints.is_put_off || clock_millis() >= tend_due) {
            tend_due = clock_millis() + TEND_MILLIS;
            if (!beat(run, error) ||
                !checkpoints_tend(&run->checkpoints, result == READ_IDLE, error))
                return OUTCOME_SINK_FAILED;
        }
        if (result == READ_IDLE)
            wait_for_source(run, after_small_message);
        after_small_message = result == READ_MESSAGE && message.length < SMALL_MESSAGE_SIZE;
    }
    return OUTCOME_DONE;
}

static Outcome open_stream(Run *run, Error *error)
{
    Source *source = run->source;
    bool sound;
    if (!checkpoints_load(&run->checkpoints, error))
        return OUTCOME_SINK_FAILED;
    WITH_SOURCE(&run->keeper,
                sound = source->connect(source, run->checkpoints.stored.source, error));
    if (!sound)
        return OUTCOME_SOURCE_FAILED;
    if (!settle(run, error))
        return OUTCOME_SINK_FAILED;
    WITH_SOURCE(&run->keeper, sound = source->start(source, error));
    if (!sound) {
        settle_after_failure(run);
        return OUTCOME_SOURCE_FAILED;
    }
    run->checkpoints.confirms = true;
    return settle(run, error) ? OUTCOME_DONE : OUTCOME_SINK_FAILED;
}

static Outcome wind_down(Run *run, Outcome outcome, Error *error)
{
    const Sink *sink = run->pipeline->sink;
    if (outcome == OUTCOME_DONE || outcome == OUTCOME_RECONNECT)
        return !checkpoints_may_cut(&run->checkpoints) || settle(run, error) ? outcome
                                                                             : OUTCOME_SINK_FAILED;
    /* Once the connection is lost, another instance may have taken over. A sink that has failed may
     * hold part of a message, which the position does not cover. */
    bool may_store = outcome == OUTCOME_SOURCE_FAILED
                         ? error->kind != ERROR_TRANSIENT && checkpoints_may_cut(&run->checkpoints)
                         : !sink->is_cut_off && !sink->transaction_millis_max;
    if (may_store)
        settle_after_failure(run);
    checkpoints_note_sent(&run->checkpoints);
    return outcome;
}

static Outcome run_as_writer(Run *run, int lock_socket, Error *error)
{
    Sink *sink = run->pipeline->sink;
    Outcome outcome = !sink->claim || sink->claim(sink, lock_socket, error)
                          ? open_stream(run, error)
                          : OUTCOME_SINK_FAILED;
    if (outcome == OUTCOME_DONE) {
        log_line("streaming from %s", run->checkpoints.stored.summary);
        run->is_established = true;
        run->streaming_since = clock_millis();
        stop_set_graceful(true);
        outcome = wind_down(run, stream(run, error), error);
    }
    bool is_sound = outcome == OUTCOME_DONE || outcome == OUTCOME_RECONNECT;
    if (sink->release && !sink->release(sink, is_sound ? error : &(Error){0}) && is_sound)
        outcome = OUTCOME_SINK_FAILED;
    stop_set_graceful(false);
    return outcome;
}

static bool claim_connector(Run *run, int *lock_socket, Error *error)
{
    const Pipeline *pipeline = run->pipeline;
    int64_t began = clock_millis();
    bool may_wait = pipeline->may_stand_by || run->is_established;
    bool stands_by = false;
    Claim claim;
    while ((claim = pipeline->link->claim(pipeline->stream, lock_socket, error)) == CLAIM_REFUSED) {
        int64_t waited = clock_millis() - began;
        if (!may_wait && waited > CLAIM_MILLIS_MAX)
            return FAIL(error, ERROR_TRANSIENT,
                        "Another instance of this connector is running. Stop it, or run without "
                        "--until-caught-up to wait as its standby.");
        if (may_wait && !stands_by && waited > CLAIM_QUIETLY_MILLIS) {
            log_line("standing by: another instance of this connector is running");
            stands_by = run->is_established = true;
        }
        sleep_millis(stands_by ? STANDBY_MILLIS : CLAIM_MILLIS);
        run->was_refused = true;
    }
    return claim == CLAIM_GRANTED;
}

/* One connection to the database, from its start to its end. */
static Outcome run_connection(Run *run, Error *error)
{
    int lock_socket;
    Outcome outcome = OUTCOME_SOURCE_FAILED;
    run->streaming_since = INT64_MAX;
    run->pipeline->sink->is_cut_off = run->pipeline->sink->has_lost_lock = false;
    if (claim_connector(run, &lock_socket, error)) {
        WITH_SOURCE(&run->keeper, run->keeper.is_on_duty = true);
        if (run->pipeline->sink->trusts_predecessor && (run->was_refused || run->is_established))
            sleep_millis(HANDOVER_MILLIS);
        outcome = run_as_writer(run, lock_socket, error);
        WITH_SOURCE(&run->keeper, run->keeper.is_on_duty = false);
    }
    run->source->disconnect(run->source);
    return outcome;
}

/* A first connection that fails is reported at once: the config is the likely cause. */
static bool run_with_reconnects(Run *run, Error *error)
{
    int64_t retries = 0;
    int64_t pause = RETRY_MILLIS_FIRST;
    for (;;) {
        Outcome outcome = run_connection(run, error);
        if (outcome == OUTCOME_DONE)
            return !run->source->finish || run->source->finish(run->source, error);
        if (outcome == OUTCOME_RECONNECT)
            continue;
        if (clock_millis() - STEADY_MILLIS > run->streaming_since) {
            retries = 0;
            pause = RETRY_MILLIS_FIRST;
        }
        bool curable = outcome == OUTCOME_SOURCE_FAILED ? error->kind == ERROR_TRANSIENT
                                                        : run->pipeline->sink->is_cut_off;
        if (curable && stop_is_requested())
            return true;
        bool is_counted = outcome == OUTCOME_SOURCE_FAILED || run->pipeline->sink->has_lost_lock;
        if (!run->is_established || !curable ||
            (is_counted && retries++ == run->options->max_retries)) {
            if (run->is_established && run->checkpoints.stored.summary)
                error_add(error, error->kind, "The next run starts from %s.",
                          run->checkpoints.stored.summary);
            return false;
        }
        pause = pause < run->options->retry_wait_ms ? pause : run->options->retry_wait_ms;
        log_line("%s Reconnecting in %" PRId64 " ms.", error->message, pause);
        *error = (Error){0};
        sleep_millis(pause);
        pause *= 2;
    }
}

bool run_pipeline(const Pipeline *pipeline, Error *error)
{
    Run run = {pipeline, pipeline->options, .source = pipeline->source};
    run.checkpoints = (Checkpoints){pipeline->options, &run.keeper, pipeline->source,
                                    pipeline->sink, .entry_arena.allocator = HEAP};
    if (!keeper_start(&run.keeper, pipeline->link, pipeline->stream, error))
        return false;
    bool done = run_with_reconnects(&run, error);
    keeper_stop(&run.keeper);
    checkpoints_free(&run.checkpoints);
    return done;
}
