#include "runtime/folder_sink.h"

#include "core/transform.h"
#include "runtime/folder_claim.h"
#include "runtime/folder_publish.h"
#include "runtime/folder_spool.h"
#include "runtime/frame_walker.h"
#include "runtime/line_writer.h"
#include "runtime/system.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum { AGE_CHECK_MILLIS = 50 };

typedef struct FolderRoute {
    FileKind kind;
    LineRoute *lines; /* NULL for Avro files */
    DatumForm form;
} FolderRoute;

typedef struct FolderSink {
    Sink sink;
    const Options *options;
    Folder folder;
    Spool spool;
    FrameWalker walker;
    LineWriter lines;
    const Properties *checkpoint;
    Arena claim_arena;
    FolderState claimed; /* a run keeps its loads, and a load its position */
    int64_t age_check_due;
    bool is_writer;    /* claimed, and rid of all that earlier instances left */
    bool has_failed;   /* since the claim */
    bool has_position; /* at any time in this run */
} FolderSink;

static void close_route(void *opened)
{
    FolderRoute *route = opened;
    if (route->lines)
        line_route_delete(route->lines);
    free((void *)route->kind.topic);
    free((void *)route->kind.schema.data);
    free(route);
}

/* Dead letters are JSON whatever the format, so each route chooses. */
static void *open_route(void *context, const Route *route, Error *error)
{
    FolderSink *out = context;
    bool is_avro = route->value.encoding == ENCODING_AVRO;
    Bytes schema = is_avro ? container_schema(&route->value) : (Bytes){NULL, 0};
    schema.data = schema.data ? heap_text(schema) : NULL;
    FolderRoute *opened = heap_zeroed(sizeof *opened);
    opened->kind = file_kind_of(heap_text(route->topic), schema);
    opened->form = container_form(&route->value);
    if (is_avro || (opened->lines = line_route_new(&out->lines, route, error)))
        return opened;
    close_route(opened);
    return NULL;
}

/* Returns false. The first failure is the one that is reported, so it decides. */
static bool cut_off(FolderSink *out, const Error *error)
{
    if (!out->has_failed)
        out->sink.is_cut_off = error->kind == ERROR_TRANSIENT;
    out->has_failed = true;
    return false;
}

static bool take_record(void *context, void *opened, const Record *record, Error *error)
{
    FolderSink *out = context;
    FolderRoute *route = opened;
    /* A tombstone only repeats the delete before it: see folder_sink_check_options(). */
    if (!route->lines && !record->value.data && !route->form.has_null)
        return true;
    ByteBuffer *pending = spool_begin_record(&out->spool, &route->kind, error);
    if (!pending)
        return false;
    if (!route->lines)
        container_put_datum(pending, route->form, record->value);
    else if (!line_writer_put(&out->lines, route->lines, record, pending, error))
        return false;
    return spool_end_record(&out->spool, &route->kind, error);
}

static bool deliver(Sink *sink, Bytes message, Error *error)
{
    FolderSink *out = (FolderSink *)sink;
    return frame_walker_walk(&out->walker, message, error) || cut_off(out, error);
}

/* Starting anew would pass over changes, or write them to the disk below a lost mount. */
static bool check_still_there(FolderSink *out, Error *error)
{
    return !out->has_position ||
           (folder_find_work(&out->folder, error) &&
            (*out->folder.work.text ||
             FAIL(error, ERROR_PERMANENT,
                  "%s/" FOLDER_OWN ", which holds the position, is gone. Put it back and start "
                  "again. When you clear the folder, remove only the topics' files.",
                  out->folder.path)));
}

static bool claim(Sink *sink, int lock_socket, Error *error)
{
    FolderSink *out = (FolderSink *)sink;
    FolderState *state = &out->claimed;
    arena_reset(&out->claim_arena);
    /* A limit on the size of files is then an error like any other. */
    signal(SIGXFSZ, SIG_IGN);
    out->has_failed = false;
    out->is_writer = check_still_there(out, error) &&
                     folder_claim(&out->folder, out->options->name, lock_socket, error) &&
                     folder_settle(&out->folder, true, &out->claim_arena, state, error);
    if (out->is_writer) {
        out->spool.last_number = state->last_number;
        out->has_position = state->position != NULL;
    }
    return out->is_writer || cut_off(out, error);
}

/* NULL for an entry that has a file of its own. */
static const char **place_in_state(FolderState *state, const char *name)
{
    return !*name ? &state->position : strcmp(name, LOAD_ENTRY) == 0 ? &state->loads : NULL;
}

static bool read_entry(const Folder *folder, Arena *arena, const char *name, Bytes *text,
                       Error *error)
{
    FolderState state = {0};
    const char **place = place_in_state(&state, name);
    if (!place)
        return folder_part_read(folder, arena, name, text, error);
    if (!folder_state_read(folder, arena, &state, error))
        return false;
    *text = *place ? bytes_of_text(*place) : (Bytes){NULL, 0};
    return true;
}

static bool load(Sink *sink, Arena *arena, const char *name, Bytes *text, Error *error)
{
    FolderSink *out = (FolderSink *)sink;
    Folder *folder = &out->folder;
    if (out->is_writer)
        return read_entry(folder, arena, name, text, error) || cut_off(out, error);
    /* A run may rename the working folder at any moment. */
    for (Path tried = {""};; tried = folder->work) {
        *text = (Bytes){NULL, 0};
        Error failure = {0};
        if (!folder_find_work(folder, error))
            return false;
        if (!*folder->work.text || read_entry(folder, arena, name, text, &failure))
            return true;
        if (strcmp(tried.text, folder->work.text) == 0) {
            *error = failure;
            return false;
        }
    }
}

static void checkpoint(Sink *sink, const Properties *entries)
{
    ((FolderSink *)sink)->checkpoint = entries;
}

static bool store(FolderSink *out, const Properties *entries, Error *error)
{
    Arena arena = {.allocator = HEAP};
    FolderState state = {out->options->name, out->claimed.position, .loads = out->claimed.loads};
    bool is_stored = spool_sync(&out->spool, &arena, &state, error);
    for (size_t i = 0; i < entries->count && is_stored; i++) {
        const Property *entry = &entries->items[i];
        const char **place = place_in_state(&state, entry->name);
        if (!place) {
            is_stored =
                folder_part_write(&out->folder, entry->name, bytes_of_text(entry->value), error);
        } else {
            *place = entry->value;
            is_stored = folder_state_write(&out->folder, &state, error);
        }
    }
    arena_free(&arena);
    out->has_position |= is_stored;
    return is_stored;
}

static bool poll_sink(Sink *sink, int wait_millis, bool *stored, Error *error)
{
    (void)wait_millis;
    FolderSink *out = (FolderSink *)sink;
    const Properties *entries = out->checkpoint;
    out->checkpoint = NULL;
    if (entries && !store(out, entries, error))
        return cut_off(out, error);
    if (entries || clock_millis() >= out->age_check_due) {
        if (!spool_publish(&out->spool, error))
            return cut_off(out, error);
        out->age_check_due = clock_millis() + AGE_CHECK_MILLIS;
    }
    sink->wants_prompt_checkpoints = out->spool.has_waiting_file;
    *stored = entries != NULL;
    return true;
}

/* It goes by what is on the disk, since a store that failed may have happened all the same. */
static bool release(Sink *sink, Error *error)
{
    FolderSink *out = (FolderSink *)sink;
    spool_clear(&out->spool);
    Arena arena = {.allocator = HEAP};
    bool is_settled =
        !out->is_writer || folder_settle(&out->folder, false, &arena, &(FolderState){0}, error);
    arena_free(&arena);
    folder_give_up(&out->folder);
    out->is_writer = false;
    out->checkpoint = NULL;
    return is_settled || cut_off(out, error);
}

/* The files' numbers stay, so that later ones still sort after them. */
static bool erase(Sink *sink, Error *error)
{
    FolderSink *out = (FolderSink *)sink;
    const char *mailbox = folder_sink_mailbox_path(&out->claim_arena, out->options);
    out->claimed.loads = NULL;
    return store(out, &(Properties){&(Property){"", NULL, 0}, 1}, error) &&
           folder_parts_remove(&out->folder, error) &&
           (unlink(mailbox) == 0 || errno == ENOENT || folder_fail(error, "remove", mailbox));
}

static void close_sink(Sink *sink)
{
    FolderSink *out = (FolderSink *)sink;
    arena_free(&out->claim_arena);
    frame_walker_free(&out->walker);
    line_writer_free(&out->lines);
}

void folder_sink_check_options(const Options *options, Error *error)
{
    if (!*options->output || strlen(options->output) > FOLDER_PATH_MAX)
        error_add(error, ERROR_CONFIG, "--output takes - or a folder's path of 1 to %d bytes.",
                  FOLDER_PATH_MAX);
    for (size_t i = 0; options->format == ENCODING_AVRO && i < options->transforms.count; i++) {
        const Transform *transform = &options->transforms.items[i];
        const char *remedy = transform->class->avoid_tombstones
                                 ? transform->class->avoid_tombstones(transform, options)
                                 : NULL;
        if (remedy)
            error_add(
                error, ERROR_CONFIG,
                "%s: a delete would exist only as a tombstone, and Avro files hold no keys, so "
                "it would be lost. %s, or use --format json.",
                transform->name, remedy);
    }
}

Sink *folder_sink_open(Arena *arena, const Options *options)
{
    static const FrameHandler handler = {open_route, close_route, take_record};
    FolderSink *out = ARENA_NEW(arena, FolderSink, 1);
    *out = (FolderSink){
        .sink = {.claim = claim,
                 .load = load,
                 .deliver = deliver,
                 .checkpoint = checkpoint,
                 .poll = poll_sink,
                 .release = release,
                 .close = close_sink,
                 .erase = erase,
                 .position_place = arena_format(arena, "the folder %s", options->output),
                 .transaction_millis_max = INT64_MAX},
        .options = options,
        .claim_arena.allocator = HEAP,
        .folder = {options->output, .descriptor = -1},
        .spool = {&out->folder, options, .head.allocator = HEAP},
        .walker = {.handler = &handler, .context = out},
        .lines = line_writer_new(false),
    };
    return &out->sink;
}

const char *folder_sink_mailbox_path(Arena *arena, const Options *options)
{
    return arena_format(arena, "%s/" FOLDER_OWN "/signals", options->output);
}
