#include "runtime/snapshot.h"

#include "runtime/position.h"
#include "runtime/snapshot_round.h"
#include "runtime/system.h"

/* The name of both the position's member that holds the stage, and its part with the progress. */
static const char MEMBER[] = "snapshot";

enum { BLOCKING_TRIES = 3, DELAY_STEP_MILLIS = 20 };

typedef enum Stage {
    STAGE_NONE,    /* finished or never asked for, with a position in the stream */
    STAGE_PENDING, /* nothing was ever sent, so the stream's start is still open */
    STAGE_UNFINISHED,
    STAGE_FINISHED, /* with no stream after it */
} Stage;

static const char *const STAGE_NAMES[] = {"", "pending", "unfinished", "finished"};

typedef struct SnapshotSource {
    Source source;
    const Options *options;
    Source *stream;
    const Snapshotter *snapshotter;
    Notifications *notifications;

    Stage stage;
    SnapshotProgress progress;
    Reading *reading;
    int blocking_failures;
    bool is_first_run;
    bool has_started; /* in this process */
    bool is_streaming;
    bool needs_greeting;
    bool needs_introduction;
    bool has_introduced;
    bool was_cut_short; /* inside a part, which the next connection reads again */
    bool last_was_own;
    Bytes greeting;
} SnapshotSource;

static Stage stage_of(json_object *stored)
{
    Stage stage = STAGE_FINISHED;
    while (stage > STAGE_NONE && strcmp(json_member_text(stored, MEMBER), STAGE_NAMES[stage]) != 0)
        stage--;
    return stage;
}

static Stage choose_stage(const SnapshotSource *snapshot, Stage stored, bool is_first_run,
                          bool is_blocking)
{
    const SnapshotOptions *options = &snapshot->options->snapshot;
    bool is_fresh = stored == STAGE_PENDING || snapshot->snapshotter->is_fresh(snapshot->stream);
    if (!options->streams)
        return stored == STAGE_FINISHED || (stored == STAGE_NONE && !is_fresh) ? stored
                                                                               : STAGE_UNFINISHED;
    if (is_fresh)
        return options->reads_rows || (options->heals_gaps && !is_first_run) ? STAGE_PENDING
                                                                             : STAGE_NONE;
    /* A position from before `initial_only` is kept, for the deletes of rows that were sent. */
    if (stored == STAGE_FINISHED)
        return options->reads_rows ? STAGE_UNFINISHED : STAGE_NONE;
    if (stored == STAGE_UNFINISHED && !is_blocking && !options->reads_rows &&
        !options->heals_gaps) {
        log_line(
            "snapshot.mode gives up a snapshot that is not finished. Some rows are never sent.");
        return STAGE_NONE;
    }
    return options->mode == SNAPSHOT_ALWAYS && !snapshot->has_started ? STAGE_UNFINISHED : stored;
}

static bool connect_source(Source *source, json_object *stored, Error *error)
{
    SnapshotSource *snapshot = (SnapshotSource *)source;
    json_object *progress = position_part(stored, MEMBER);
    json_object *own = position_without(stored, MEMBER);
    bool connected = snapshot->stream->connect(snapshot->stream, own, error);
    json_object_put(own);
    if (!connected)
        return false;
    snapshot->is_first_run = !stored;
    snapshot->stage =
        choose_stage(snapshot, stage_of(stored), !stored, json_object_object_get(progress, "only"));
    progress_load(&snapshot->progress, snapshot->stage == STAGE_UNFINISHED ? progress : NULL);
    return true;
}

static bool open_round(SnapshotSource *snapshot, Error *error)
{
    snapshot->reading = reading_open(snapshot->snapshotter, snapshot->stream, snapshot->options,
                                     &snapshot->progress, snapshot->stage == STAGE_PENDING, error);
    return snapshot->reading != NULL;
}

/* A signal's mistake must not stop the changes, at every start from then on. */
static bool gives_up(SnapshotSource *snapshot, Error *error)
{
    if (!snapshot->progress.only ||
        (error->kind == ERROR_TRANSIENT && ++snapshot->blocking_failures < BLOCKING_TRIES))
        return false;
    log_line("snapshot: it is given up; ask for it again once this is put right. %s",
             error->message);
    notify(snapshot->notifications, NULL, "ABORTED", NULL, NULL);
    *error = (Error){0};
    reading_close(snapshot->reading);
    snapshot->reading = NULL;
    snapshot->stage = STAGE_NONE;
    return true;
}

static bool wait_holding(SnapshotSource *snapshot, int64_t millis, Error *error)
{
    for (int64_t end = clock_millis() + millis; clock_millis() < end;
         sleep_millis(DELAY_STEP_MILLIS))
        if (!snapshot->snapshotter->is_held(snapshot->stream, error))
            return false;
    return true;
}

/* The stream starts first and then waits: its checks come before any row, and it keeps a second
 * instance out. */
static bool start(Source *source, Error *error)
{
    SnapshotSource *snapshot = (SnapshotSource *)source;
    const SnapshotOptions *options = &snapshot->options->snapshot;
    bool is_due = snapshot->stage == STAGE_PENDING || snapshot->stage == STAGE_UNFINISHED;
    if (is_due && !snapshot->has_started && !wait_holding(snapshot, options->delay_ms, error))
        return false;
    while (is_due && !open_round(snapshot, error) && !gives_up(snapshot, error)) {
        if (!snapshot->progress.only)
            return false;
        *error = (Error){0};
    }
    if (options->streams && !snapshot->stream->start(snapshot->stream, error))
        return false;
    is_due = snapshot->reading != NULL;
    /* Debezium's first run describes the tables, which counts as a snapshot. */
    if (is_due || !snapshot->has_started)
        notify(snapshot->notifications, NULL,
               is_due || snapshot->is_first_run ? "STARTED" : "SKIPPED", NULL, NULL);
    if (!is_due && snapshot->is_first_run)
        notify(snapshot->notifications, NULL, "COMPLETED", NULL, NULL);
    snapshot->has_started = true;
    snapshot->is_streaming = options->streams;
    snapshot->needs_greeting = is_due;
    snapshot->needs_introduction = is_due && snapshot->snapshotter->introduce &&
                                   progress_is_empty(&snapshot->progress) &&
                                   !snapshot->progress.only;
    snapshot->stage = is_due ? STAGE_UNFINISHED : snapshot->stage;
    return !is_due || reading_start(snapshot->reading, snapshot->notifications, error);
}

static ReadResult end_round(SnapshotSource *snapshot, Error *error)
{
    bool is_incomplete = reading_is_incomplete(snapshot->reading);
    reading_close(snapshot->reading);
    snapshot->reading = NULL;
    if (is_incomplete) {
        log_line("snapshot: DDL came between its start and its locks, so some tables are read as "
                 "they are now");
        return open_round(snapshot, error) &&
                       reading_start(snapshot->reading, snapshot->notifications, error)
                   ? READ_NOTHING_YET
                   : READ_FAILED;
    }
    notify(snapshot->notifications, NULL, "COMPLETED", NULL, NULL);
    snapshot->stage = snapshot->is_streaming ? STAGE_NONE : STAGE_FINISHED;
    return READ_STORE_FIRST;
}

static ReadResult read_message(Source *source, Bytes *message, Error *error)
{
    SnapshotSource *snapshot = (SnapshotSource *)source;
    snapshot->last_was_own = snapshot->reading != NULL;
    if (!snapshot->reading)
        return snapshot->is_streaming ? snapshot->stream->read(snapshot->stream, message, error)
                                      : READ_CAUGHT_UP;
    if (!snapshot->snapshotter->is_held(snapshot->stream, error))
        return READ_FAILED;
    if (snapshot->needs_greeting) {
        snapshot->needs_greeting = false;
        *message = snapshot->greeting;
        return READ_MESSAGE;
    }
    if (snapshot->needs_introduction) {
        if (!snapshot->snapshotter->introduce(snapshot->stream, message, error))
            return READ_FAILED;
        snapshot->has_introduced = true;
        if (message->data)
            return READ_MESSAGE;
        snapshot->needs_introduction = false;
    }
    ReadResult result = reading_next(snapshot->reading, message, error);
    result = result == READ_CAUGHT_UP ? end_round(snapshot, error) : result;
    return result == READ_FAILED && gives_up(snapshot, error) ? READ_STORE_FIRST : result;
}

static void accept_message(Source *source)
{
    SnapshotSource *snapshot = (SnapshotSource *)source;
    if (snapshot->last_was_own)
        reading_accept(snapshot->reading);
    else
        snapshot->stream->accept(snapshot->stream);
}

static json_object *current_position(Source *source)
{
    SnapshotSource *snapshot = (SnapshotSource *)source;
    json_object *position = snapshot->stream->position(snapshot->stream);
    if (snapshot->stage != STAGE_NONE)
        json_set_text(position, MEMBER, STAGE_NAMES[snapshot->stage]);
    if (snapshot->stage == STAGE_UNFINISHED)
        position_add_part(position, MEMBER, progress_to_json(&snapshot->progress));
    return position;
}

static void confirm(Source *source, json_object *position)
{
    SnapshotSource *snapshot = (SnapshotSource *)source;
    if (snapshot->is_streaming)
        snapshot->stream->confirm(snapshot->stream, position);
}

static bool reach_exact_point(Source *source)
{
    SnapshotSource *snapshot = (SnapshotSource *)source;
    Source *stream = snapshot->stream;
    if (!snapshot->reading)
        return !snapshot->was_cut_short &&
               (!stream->reach_exact_point || stream->reach_exact_point(stream));
    /* The introduction is made again until some rows are delivered. */
    return reading_reach_exact_point(snapshot->reading) &&
           !(snapshot->has_introduced && progress_is_empty(&snapshot->progress));
}

static int descriptor(Source *source)
{
    SnapshotSource *snapshot = (SnapshotSource *)source;
    return snapshot->reading ? reading_descriptor(snapshot->reading)
                             : snapshot->stream->socket(snapshot->stream);
}

static void disconnect(Source *source)
{
    SnapshotSource *snapshot = (SnapshotSource *)source;
    reading_close(snapshot->reading);
    progress_free(&snapshot->progress);
    snapshot->reading = NULL;
    snapshot->is_streaming = snapshot->has_introduced = snapshot->was_cut_short = false;
    snapshot->stream->disconnect(snapshot->stream);
}

static bool finish(Source *source, Error *error)
{
    SnapshotSource *snapshot = (SnapshotSource *)source;
    Source *stream = snapshot->stream;
    return !stream->finish || !snapshot->options->snapshot.streams || stream->finish(stream, error);
}

bool snapshot_source_is_streaming(const Source *source)
{
    const SnapshotSource *snapshot = (const SnapshotSource *)source;
    return snapshot->is_streaming && snapshot->stage == STAGE_NONE;
}

json_object *snapshot_source_blocking_tables(const Source *source)
{
    const SnapshotSource *snapshot = (const SnapshotSource *)source;
    return snapshot->reading ? snapshot->progress.only : NULL;
}

void snapshot_source_schedule(Source *source, json_object *tables)
{
    SnapshotSource *snapshot = (SnapshotSource *)source;
    if (!snapshot->reading)
        progress_load(&snapshot->progress, NULL);
    else
        snapshot->was_cut_short = !reading_reach_exact_point(snapshot->reading);
    reading_close(snapshot->reading);
    snapshot->reading = NULL;
    json_object_put(snapshot->progress.only);
    snapshot->progress.only = tables;
    snapshot->blocking_failures = 0;
    snapshot->stage = json_first_member(tables).entry ? STAGE_UNFINISHED : STAGE_NONE;
    if (snapshot->stage == STAGE_NONE)
        notify(snapshot->notifications, NULL, "ABORTED", NULL, NULL);
}

Source *snapshot_source_new(Arena *arena, const Options *options, Source *stream,
                            const Snapshotter *snapshotter, Notifications *notifications)
{
    SnapshotSource *snapshot = ARENA_NEW(arena, SnapshotSource, 1);
    snapshot->source = (Source){connect_source,
                                start,
                                read_message,
                                accept_message,
                                current_position,
                                confirm,
                                reach_exact_point,
                                descriptor,
                                disconnect,
                                finish,
                                NULL};
    snapshot->options = options;
    snapshot->stream = stream;
    snapshot->snapshotter = snapshotter;
    snapshot->notifications = notifications;
    ByteBuffer greeting = {.allocator = HEAP};
    message_begin(&greeting);
    frame_put_greeting(&greeting, &options->shaping);
    message_end(&greeting);
    snapshot->greeting = buffer_move_to(&greeting, arena);
    return &snapshot->source;
}
