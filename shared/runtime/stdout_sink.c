#include "runtime/stdout_sink.h"

#include "core/names.h"

#include "runtime/position.h"
#include "runtime/printer.h"
#include "runtime/system.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct StdoutSink {
    Sink sink;
    Printer printer;
    const char *path;
    const char *folder;
    const char *connector;
    const Properties *checkpoint;
    size_t unsynced_size;
} StdoutSink;

enum { ENTRY_SIZE_MAX = 64 * 1024 * 1024, WRITE_BEHIND_SIZE = 8 * 1024 * 1024 };

static const char *entry_path(const StdoutSink *out, Arena *arena, const char *name)
{
    return arena_format(arena, "%s%s%s", out->path, *name ? "." : "", name);
}

static bool load(Sink *sink, Arena *arena, const char *name, Bytes *position, Error *error)
{
    const char *path = entry_path((StdoutSink *)sink, arena, name);
    *position = (Bytes){NULL, 0};
    return read_file(arena, path, ENTRY_SIZE_MAX, position) || errno == ENOENT ||
           FAIL(error, ERROR_CONFIG,
                "Cannot read the position in %s: %s. Check offset.storage.file.filename.", path,
                strerror(errno));
}

static bool deliver(Sink *sink, Bytes message, Error *error)
{
    StdoutSink *out = (StdoutSink *)sink;
    /* If it is a file, let the disk work meanwhile, so that a checkpoint has little to wait for. */
    out->unsynced_size += message.length;
    if (out->unsynced_size >= WRITE_BEHIND_SIZE) {
        sync_file_range(STDOUT_FILENO, 0, 0, SYNC_FILE_RANGE_WRITE);
        out->unsynced_size = 0;
    }
    return printer_put(&out->printer, message, error);
}

static void checkpoint(Sink *sink, const Properties *entries)
{
    ((StdoutSink *)sink)->checkpoint = entries;
}

static bool write_and_sync(const char *path, int flags, const char *text)
{
    int file = open(path, flags | O_CLOEXEC, 0600);
    if (file < 0)
        return false;
    bool done = write_fully(file, bytes_of_text(text)) && fsync(file) == 0;
    int cause = errno;
    close(file);
    errno = cause;
    return done;
}

static bool store_position(StdoutSink *out, Error *error)
{
    /* A pipe or a terminal cannot be synced, and says so with EINVAL. */
    if (fdatasync(STDOUT_FILENO) != 0 && errno != EINVAL) {
        out->printer.write_errno = errno;
        return printer_flush(&out->printer, error);
    }
    Arena arena = {.allocator = HEAP};
    bool stored = true;
    for (size_t i = 0; i < out->checkpoint->count && stored; i++) {
        const Property *entry = &out->checkpoint->items[i];
        /* `load` stores its entry while a run stores others. */
        const char *draft = entry_path(out, &arena, arena_format(&arena, "%snew", entry->name));
        stored = write_and_sync(draft, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW, entry->value) &&
                 rename(draft, entry_path(out, &arena, entry->name)) == 0 &&
                 write_and_sync(out->folder, O_RDONLY | O_DIRECTORY, "");
    }
    if (!stored)
        error_set(error, ERROR_TRANSIENT,
                  "Cannot store the position in %s: %s. Check offset.storage.file.filename.",
                  out->path, strerror(errno));
    arena_free(&arena);
    return stored;
}

static bool poll_sink(Sink *sink, int wait_millis, bool *stored, Error *error)
{
    (void)wait_millis;
    StdoutSink *out = (StdoutSink *)sink;
    if (!printer_flush(&out->printer, error) || (out->checkpoint && !store_position(out, error)))
        return false;
    *stored = out->checkpoint != NULL;
    out->checkpoint = NULL;
    return true;
}

static bool release(Sink *sink, Error *error)
{
    return printer_flush(&((StdoutSink *)sink)->printer, error);
}

static bool remove_file(const char *path, Error *error)
{
    return unlink(path) == 0 || errno == ENOENT ||
           FAIL(error, ERROR_TRANSIENT, "Cannot remove %s: %s.", path, strerror(errno));
}

/* Only its contents tell a part from another file whose name starts with the position's. */
static bool erase(Sink *sink, Error *error)
{
    const StdoutSink *out = (StdoutSink *)sink;
    Arena arena = {.allocator = HEAP};
    const char *stem = basename(arena_format(&arena, "%s.", out->path));
    bool erased = remove_file(out->path, error) &&
                  remove_file(entry_path(out, &arena, SIGNALS_ENDING), error);
    DIR *folder = opendir(out->folder);
    for (const struct dirent *file; erased && folder && (file = readdir(folder));) {
        const char *path = arena_format(&arena, "%s/%s", out->folder, file->d_name);
        Bytes text;
        if (strncmp(file->d_name, stem, strlen(stem)) == 0 &&
            !strchr(file->d_name + strlen(stem), '.') &&
            read_file(&arena, path, ENTRY_SIZE_MAX, &text) &&
            position_entry_owner(text.data, out->connector) == OWNER_THIS)
            erased = remove_file(path, error);
    }
    if (folder)
        closedir(folder);
    arena_free(&arena);
    return erased;
}

static void close_sink(Sink *sink)
{
    printer_free(&((StdoutSink *)sink)->printer);
}

static const char *default_path(Arena *arena, const char *connector, Error *error)
{
    const char *state = getenv("XDG_STATE_HOME");
    const char *home = getenv("HOME");
    ByteBuffer path = {.allocator = HEAP};
    if (state && *state == '/') {
        buffer_format(&path, "%s/rowcast/", state);
    } else if (home && *home) {
        buffer_format(&path, "%s/.local/state/rowcast/", home);
    } else {
        error_set(
            error, ERROR_CONFIG,
            "There is no home folder to keep the position in. Set offset.storage.file.filename.");
        return NULL;
    }
    /* A folder that cannot be made shows when the position is stored. */
    for (size_t i = 1; i < path.length; i++)
        if (path.data[i] == '/')
            mkdir(arena_copy(arena, path.data, i), 0700);
    for (const char *at = connector; *at; at++)
        buffer_format(&path, strchr(TOPIC_CHARACTERS, *at) ? "%c" : "%%%02X", (unsigned char)*at);
    buffer_put_text(&path, ".json");
    return buffer_move_to(&path, arena).data;
}

const char *stdout_sink_position_path(Arena *arena, const Options *options, Error *error)
{
    return options->position_file ? options->position_file
                                  : default_path(arena, options->name, error);
}

Sink *stdout_sink_open(Arena *arena, const Options *options, Error *error)
{
    if (fcntl(STDOUT_FILENO, F_GETFD) < 0) {
        error_set(error, ERROR_CONFIG, "Standard output is closed.");
        return NULL;
    }
    const char *path = stdout_sink_position_path(arena, options, error);
    if (!path)
        return NULL;
    StdoutSink *out = ARENA_NEW(arena, StdoutSink, 1);
    out->sink = (Sink){.load = load,
                       .deliver = deliver,
                       .checkpoint = checkpoint,
                       .poll = poll_sink,
                       .release = release,
                       .close = close_sink,
                       .position_place = path,
                       .erase = erase};
    out->connector = options->name;
    out->path = path;
    out->folder = dirname(arena_copy_text(arena, path));
    printer_init(&out->printer, options->format == ENCODING_JSON ? PRINT_LINES
                                : isatty(STDOUT_FILENO)          ? PRINT_READABLE
                                                                 : PRINT_FRAMES);
    return &out->sink;
}
