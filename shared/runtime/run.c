#include "runtime/run.h"

#include "core/notices.h"
#include "runtime/position.h"
#include "runtime/stop.h"
#include "runtime/system.h"

#include <inttypes.h>
#include <poll.h>
#include <time.h>
#include <unistd.h>

enum {
    TEND_MILLIS = 10,
    IDLE_MILLIS = 100,
    KEEP_ALIVE_MILLIS = 200,
    NAP_MICROS = 500,
    SMALL_MESSAGE_SIZE = 16 * 1024,
    RETRY_MILLIS_FIRST = 250,
    STEADY_MILLIS = 10000,
    SETTLE_AFTER_FAILURE_MILLIS = 10000,
};

typedef struct Run {
    const Options *options;
    Sink *sink;

    /* The lock is held for every call to the source, and guards the two flags. */
    pthread_mutex_t lock;
    pthread_cond_t ended;
    Source *source;
    bool streaming;
    bool over;

    StoredPosition stored;
    StoredPosition storing; /* empty unless a checkpoint is under way */
    Properties entries;
    Arena entry_arena;
    int64_t checkpoint_due;
    int64_t heartbeat_due;
    bool has_greeted; /* on this connection */
} Run;

#define WITH_SOURCE(run, statement) \
    do { \
        pthread_mutex_lock(&(run)->lock); \
        statement; \
        pthread_mutex_unlock(&(run)->lock); \
    } while (0)

/* Its own thread, so that a sink may simply block while its destination is slow or away. */
static void *keep_source_alive(void *argument)
{
    Run *run = argument;
    pthread_mutex_lock(&run->lock);
    while (!run->over) {
        if (run->streaming)
            run->source->keep_alive(run->source);
        int64_t due = clock_millis() + KEEP_ALIVE_MILLIS;
        pthread_cond_clockwait(&run->ended, &run->lock, CLOCK_MONOTONIC,
                               &(struct timespec){due / 1000, due % 1000 * 1000000});
    }
    pthread_mutex_unlock(&run->lock);
    return NULL;
}

static void begin_checkpoint(Run *run)
{
    json_object *position;
    WITH_SOURCE(run, position = run->source->position(run->source));
    run->checkpoint_due = clock_millis() + run->options->position_interval_ms;
    if (json_object_equal(position, run->stored.source)) {
        json_object_put(position);
        return;
    }
    run->entries = (Properties){0};
    arena_reset(&run->entry_arena);
    run->storing = position_prepare(&run->entry_arena, run->options->name, &run->stored, position,
                                    &run->entries);
    run->sink->checkpoint(run->sink, &run->entries);
}

static bool poll_sink(Run *run, int wait_millis, Error *error)
{
    bool stored = false;
    if (!run->sink->poll(run->sink, wait_millis, &stored, error))
        return false;
    if (!stored)
        return true;
    position_free(&run->stored);
    run->stored = run->storing;
    run->storing = (StoredPosition){0};
    WITH_SOURCE(run, if (run->streaming) run->source->confirm(run->source, run->stored.source));
    return true;
}

static bool await_checkpoint(Run *run, int64_t deadline, Error *error)
{
    while (run->storing.source)
        if (!poll_sink(run, IDLE_MILLIS, error) || clock_millis() > deadline)
            return false;
    return true;
}

/* Waits until all that was accepted is acknowledged, and its position stored. */
static bool settle(Run *run, int64_t deadline, Error *error)
{
    if (!await_checkpoint(run, deadline, error))
        return false;
    begin_checkpoint(run);
    return await_checkpoint(run, deadline, error) && poll_sink(run, 0, error);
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
    bool sent = run->sink->deliver(run->sink, buffer_contents(&message), error);
    buffer_free(&message);
    return sent;
}

/* As in Debezium, a statement that fails does not stop the changes. */
static bool beat(Run *run, Error *error)
{
    const Options *options = run->options;
    if (options->heartbeat_interval_ms == 0 || clock_millis() < run->heartbeat_due)
        return true;
    Error failure = {0};
    if (options->heartbeat_query &&
        !run->source->execute(run->source, options->heartbeat_query, &failure))
        log_line("heartbeat.action.query: %s", failure.message);
    run->heartbeat_due = clock_millis() + options->heartbeat_interval_ms;
    return send_heartbeat(run, error);
}

static bool tend(Run *run, Error *error)
{
    if (!beat(run, error))
        return false;
    if (!run->storing.source && clock_millis() >= run->checkpoint_due)
        begin_checkpoint(run);
    return poll_sink(run, 0, error);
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
    WITH_SOURCE(run, readable.fd = run->source->socket(run->source));
    poll(&readable, 1, run->storing.source ? TEND_MILLIS : IDLE_MILLIS);
}

static bool deliver(Run *run, Bytes message, Error *error)
{
    if (!run->sink->deliver(run->sink, message, error))
        return false;
    run->has_greeted = true;
    WITH_SOURCE(run, run->source->accept(run->source));
    return true;
}

typedef enum Outcome {
    OUTCOME_DONE,
    OUTCOME_RECONNECT,
    OUTCOME_SOURCE_FAILED,
    OUTCOME_SINK_FAILED
} Outcome;

static Outcome stream(Run *run, Error *error)
{
    int64_t tend_due = 0;
    bool after_small_message = false;
    run->has_greeted = false;
    while (!stop_is_requested()) {
        Bytes message;
        ReadResult result;
        WITH_SOURCE(run, result = run->source->read(run->source, &message, error));
        if (result == READ_CAUGHT_UP || result == READ_FAILED)
            return result == READ_FAILED ? OUTCOME_SOURCE_FAILED : OUTCOME_DONE;
        if (result == READ_RECONNECT)
            return OUTCOME_RECONNECT;
        if (result == READ_WORK)
            run->source->work(run->source);
        if ((result == READ_MESSAGE && !deliver(run, message, error)) ||
            (result == READ_STORE_FIRST && !settle(run, INT64_MAX, error)))
            return OUTCOME_SINK_FAILED;
        if (result == READ_IDLE || clock_millis() >= tend_due) {
            tend_due = clock_millis() + TEND_MILLIS;
            if (!tend(run, error))
                return OUTCOME_SINK_FAILED;
        }
        if (result == READ_IDLE)
            wait_for_source(run, after_small_message);
        after_small_message = result == READ_MESSAGE && message.length < SMALL_MESSAGE_SIZE;
    }
    return OUTCOME_DONE;
}

static Outcome connect_at_stored_position(Run *run, Error *error)
{
    Source *source = run->source;
    if (!position_load(run->sink, run->options->name, &run->stored, error))
        return OUTCOME_SINK_FAILED;
    while (!source->connect(source, run->stored.source, error)) {
        /* An instance that was just ending may have moved both the position and the source on. */
        json_object *refused = json_object_get(run->stored.source);
        Error unused;
        bool moved = error->kind == ERROR_PERMANENT &&
                     position_load(run->sink, run->options->name, &run->stored, &unused) &&
                     !json_object_equal(refused, run->stored.source);
        json_object_put(refused);
        if (!moved)
            return OUTCOME_SOURCE_FAILED;
        source->disconnect(source);
    }
    *error = (Error){0};
    return OUTCOME_DONE;
}

static Outcome open_stream(Run *run, Error *error)
{
    Source *source = run->source;
    Outcome outcome = connect_at_stored_position(run, error);
    if (outcome != OUTCOME_DONE)
        return outcome;
    if (!settle(run, INT64_MAX, error))
        return OUTCOME_SINK_FAILED;
    if (!source->start(source, error)) {
        settle(run, clock_millis() + SETTLE_AFTER_FAILURE_MILLIS, &(Error){0});
        return OUTCOME_SOURCE_FAILED;
    }
    WITH_SOURCE(run, run->streaming = true);
    return settle(run, INT64_MAX, error) ? OUTCOME_DONE : OUTCOME_SINK_FAILED;
}

static Outcome wind_down(Run *run, Outcome outcome, Error *error)
{
    Error later;
    if (outcome == OUTCOME_DONE || outcome == OUTCOME_RECONNECT)
        return settle(run, INT64_MAX, error) ? outcome : OUTCOME_SINK_FAILED;
    /* Once the connection is lost another instance may have taken over, so nothing new is stored.
     */
    if (outcome == OUTCOME_SOURCE_FAILED && error->kind == ERROR_TRANSIENT)
        return await_checkpoint(run, INT64_MAX, error) && poll_sink(run, 0, error)
                   ? outcome
                   : OUTCOME_SINK_FAILED;
    settle(run, clock_millis() + SETTLE_AFTER_FAILURE_MILLIS, &later);
    return outcome;
}

/* One connection to the database, from its start to its end. */
static Outcome run_connection(Run *run, bool *streamed, Error *error)
{
    Outcome outcome = open_stream(run, error);
    *streamed = outcome == OUTCOME_DONE;
    if (*streamed) {
        log_line("streaming from %s", run->stored.summary);
        stop_set_graceful(true);
        outcome = wind_down(run, stream(run, error), error);
        stop_set_graceful(false);
    }
    WITH_SOURCE(run, run->streaming = false);
    run->source->disconnect(run->source);
    return outcome;
}

/* A first connection that fails is reported at once: the config is the likely cause. */
static bool run_with_reconnects(Run *run, Error *error)
{
    bool ever_streamed = false;
    int64_t retries = 0;
    int64_t pause = RETRY_MILLIS_FIRST;
    for (;;) {
        bool streamed;
        int64_t began = clock_millis();
        Outcome outcome = run_connection(run, &streamed, error);
        if (outcome == OUTCOME_DONE)
            return !run->source->finish || run->source->finish(run->source, error);
        ever_streamed = ever_streamed || streamed;
        if (outcome == OUTCOME_RECONNECT)
            continue;
        if (streamed && clock_millis() - began > STEADY_MILLIS) {
            retries = 0;
            pause = RETRY_MILLIS_FIRST;
        }
        bool curable = outcome == OUTCOME_SOURCE_FAILED && error->kind == ERROR_TRANSIENT;
        if (curable && stop_is_requested())
            return true;
        if (!ever_streamed || !curable || retries++ == run->options->max_retries) {
            if (ever_streamed && run->stored.summary)
                error_add(error, error->kind, "The next run starts from %s.", run->stored.summary);
            return false;
        }
        pause = pause < run->options->retry_wait_ms ? pause : run->options->retry_wait_ms;
        log_line("%s Reconnecting in %" PRId64 " ms.", error->message, pause);
        *error = (Error){0};
        sleep_millis(pause);
        pause *= 2;
    }
}

bool run_pipeline(const Options *options, Source *source, Sink *sink, Error *error)
{
    Run run = {.options = options,
               .sink = sink,
               .source = source,
               .lock = PTHREAD_MUTEX_INITIALIZER,
               .ended = PTHREAD_COND_INITIALIZER};
    run.entry_arena.allocator = HEAP;

    pthread_t keeper;
    if (!thread_start(&keeper, keep_source_alive, &run, error))
        return false;

    bool done = run_with_reconnects(&run, error);
    WITH_SOURCE(&run, run.over = true);
    pthread_cond_signal(&run.ended);
    pthread_join(keeper, NULL);
    position_free(&run.stored);
    position_free(&run.storing);
    arena_free(&run.entry_arena);
    return done;
}
