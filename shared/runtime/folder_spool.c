#include "runtime/folder_spool.h"

#include "core/digest.h"
#include "runtime/folder_publish.h"
#include "runtime/system.h"

#include <fcntl.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    BUFFERED_MAX = 12 * 1024 * 1024,
    WRITE_BEHIND_SIZE = 8 * 1024 * 1024,
    NUMBERS_PER_MILLI = 1000,
};

typedef struct SpoolFile {
    FolderFile entry; /* its size leaves out `pending` */
    bool is_container;
    char schema_digest[sizeof((FileKind){0}.schema_digest)];
    SyncMarker marker;
    int64_t due;
    bool is_dirty; /* since the last spool_sync() */
    ByteBuffer pending;
    int64_t pending_count;
    size_t counted_capacity; /* its share of the spool's `buffered` */
} SpoolFile;

FileKind file_kind_of(const char *topic, Bytes schema)
{
    FileKind kind = {topic, schema, .file = NULL};
    if (schema.data) {
        Arena arena = {.allocator = HEAP};
        memcpy(kind.schema_digest, digest_of(&arena, digest_named("SHA-256"), schema).data,
               sizeof kind.schema_digest);
        arena_free(&arena);
    }
    return kind;
}

/* A file starts with its entry, so an entry serves as a key. */
static int compare_topics(const void *a, const void *b)
{
    return strcmp(((const FolderFile *)a)->topic, ((const FolderFile *)b)->topic);
}

/* Writes the spool's head and the file's pending bytes. */
static bool append(Spool *spool, SpoolFile *file, Error *error)
{
    Path path = folder_draft_path(spool->folder, &file->entry);
    int64_t before = file->entry.size;
    int flags = O_WRONLY | O_APPEND | O_NOFOLLOW | O_CLOEXEC | (before ? 0 : O_CREAT | O_EXCL);
    int descriptor = open(path.text, flags, 0666);
    bool is_written = descriptor >= 0 && write_fully(descriptor, buffer_contents(&spool->head)) &&
                      write_fully(descriptor, buffer_contents(&file->pending));
    file->entry.size += (int64_t)(spool->head.length + file->pending.length);
    /* Let the disk work meanwhile, so that a checkpoint has little to wait for. */
    if (is_written && before / WRITE_BEHIND_SIZE != file->entry.size / WRITE_BEHIND_SIZE)
        sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
    buffer_clear(&spool->head);
    buffer_clear(&file->pending);
    file->pending_count = 0;
    return folder_close_file(descriptor, is_written, path.text, error);
}

static bool write_block(Spool *spool, SpoolFile *file, Error *error)
{
    if (file->pending_count == 0)
        return true;
    if (file->is_container) {
        container_put_block_head(&spool->head, file->pending_count, file->pending.length);
        buffer_put(&file->pending, (Bytes){file->marker.bytes, sizeof file->marker.bytes});
    }
    return append(spool, file, error);
}

static void count_capacity(Spool *spool, SpoolFile *file)
{
    spool->buffered = spool->buffered - file->counted_capacity + file->pending.capacity;
    file->counted_capacity = file->pending.capacity;
}

static bool unload(Spool *spool, SpoolFile *file, Error *error)
{
    bool is_written = write_block(spool, file, error);
    buffer_free(&file->pending);
    count_capacity(spool, file);
    return is_written;
}

static bool unload_all(Spool *spool, Error *error)
{
    for (size_t i = 0; i < spool->file_count; i++)
        if (!unload(spool, spool->files[i], error))
            return false;
    return true;
}

static void end_file(Spool *spool, SpoolFile *file)
{
    if (file->entry.is_closed)
        return;
    tdelete(file, &spool->open_files, compare_topics);
    file->entry.is_closed = true;
    spool->generation++;
}

static bool roll(Spool *spool, SpoolFile *file, Error *error)
{
    end_file(spool, file);
    spool->has_waiting_file = true;
    return unload(spool, file, error);
}

/* By the clock, so that names go on in order even in a folder whose position was dropped. */
static void choose_name(Spool *spool, SpoolFile *file)
{
    int64_t now = wall_clock_millis() * NUMBERS_PER_MILLI;
    int64_t number = spool->last_number = now > spool->last_number ? now : spool->last_number + 1;
    time_t seconds = number / 1000000;
    struct tm parts;
    char *name = file->entry.name;
    size_t length = strftime(name, FILE_NAME_SIZE, "%Y%m%dT%H%M%S", gmtime_r(&seconds, &parts));
    snprintf(name + length, FILE_NAME_SIZE - length, "-%06d.%s", (int)(number % 1000000),
             file->is_container ? "avro" : "jsonl");
}

static SpoolFile *begin_file(Spool *spool, const FileKind *kind, Error *error)
{
    SpoolFile *file = heap_zeroed(sizeof *file);
    *file = (SpoolFile){.entry.topic = heap_text(bytes_of_text(kind->topic)),
                        .is_container = kind->schema.data != NULL,
                        .due = clock_millis() + spool->options->file_age_ms,
                        .pending.allocator = HEAP};
    memcpy(file->schema_digest, kind->schema_digest, sizeof file->schema_digest);
    choose_name(spool, file);
    spool->files = HEAP.resize(NULL, spool->files, (spool->file_count + 1) * sizeof(SpoolFile *));
    spool->files[spool->file_count++] = file;
    if (!tsearch(file, &spool->open_files, compare_topics)) {
        error_set(error, ERROR_TRANSIENT, "Out of memory.");
        return NULL;
    }
    if (!file->is_container)
        return file;
    file->marker = container_new_marker();
    container_put_header(&spool->head, kind->topic, kind->schema, &file->marker);
    return append(spool, file, error) ? file : NULL;
}

static SpoolFile *find_file(Spool *spool, const FileKind *kind, Error *error)
{
    SpoolFile **found =
        tfind(&(FolderFile){.topic = kind->topic}, &spool->open_files, compare_topics);
    SpoolFile *file = found ? *found : NULL;
    if (file && memcmp(file->schema_digest, kind->schema_digest, sizeof file->schema_digest) == 0)
        return file;
    return !file || roll(spool, file, error) ? begin_file(spool, kind, error) : NULL;
}

ByteBuffer *spool_begin_record(Spool *spool, FileKind *kind, Error *error)
{
    if (!kind->file || kind->generation != spool->generation) {
        kind->file = find_file(spool, kind, error);
        kind->generation = spool->generation;
    }
    return kind->file ? &kind->file->pending : NULL;
}

bool spool_end_record(Spool *spool, const FileKind *kind, Error *error)
{
    SpoolFile *file = kind->file;
    file->pending_count++;
    file->is_dirty = true;
    if (file->entry.size + (int64_t)file->pending.length >= spool->options->file_size_max)
        return roll(spool, file, error);
    bool is_full =
        file->pending.length >= CONTAINER_BLOCK_SIZE || file->pending_count >= CONTAINER_BLOCK_SIZE;
    if (is_full && !write_block(spool, file, error))
        return false;
    count_capacity(spool, file);
    return spool->buffered <= BUFFERED_MAX || unload_all(spool, error);
}

bool spool_sync(Spool *spool, Arena *arena, FolderState *state, Error *error)
{
    if (!unload_all(spool, error))
        return false;
    size_t dirty_count = 0;
    for (size_t i = 0; i < spool->file_count; i++)
        dirty_count += spool->files[i]->is_dirty;
    state->last_number = spool->last_number;
    state->files = ARENA_NEW(arena, FolderFile, spool->file_count);
    state->file_count = spool->file_count;
    for (size_t i = 0; i < spool->file_count; i++) {
        SpoolFile *file = spool->files[i];
        if (file->is_dirty &&
            !folder_sync_each(dirty_count, folder_draft_path(spool->folder, &file->entry).text,
                              error))
            return false;
        file->is_dirty = false;
        state->files[i] = file->entry;
    }
    /* A file that the state names and the folder lacks would count as published. */
    return dirty_count == 0 || (folder_sync_each(dirty_count, spool->folder->work.text, error) &&
                                folder_sync_all(spool->folder, dirty_count, error));
}

static void delete_file(Spool *spool, SpoolFile *file)
{
    end_file(spool, file);
    buffer_free(&file->pending);
    count_capacity(spool, file);
    free((void *)file->entry.topic);
    free(file);
}

/* A topic's earlier files are closed, and dirty only if its last is too, so they go in order. */
bool spool_publish(Spool *spool, Error *error)
{
    Arena arena = {.allocator = HEAP};
    FolderFile *ready = NULL;
    size_t ready_count = 0;
    size_t kept = 0;
    int64_t now = clock_millis();
    spool->has_waiting_file = false;
    for (size_t i = 0; i < spool->file_count; i++) {
        SpoolFile *file = spool->files[i];
        bool is_due = file->entry.is_closed || now >= file->due;
        if (!is_due || file->is_dirty) {
            spool->has_waiting_file |= is_due;
            spool->files[kept++] = file;
            continue;
        }
        FolderFile *entry = ARENA_PUSH(&arena, ready, ready_count);
        *entry = file->entry;
        entry->topic = arena_copy_text(&arena, entry->topic);
        delete_file(spool, file);
    }
    spool->file_count = kept;
    bool is_published = folder_publish(spool->folder, ready, ready_count, error);
    arena_free(&arena);
    return is_published;
}

void spool_clear(Spool *spool)
{
    for (size_t i = 0; i < spool->file_count; i++)
        delete_file(spool, spool->files[i]);
    free(spool->files);
    spool->files = NULL;
    spool->file_count = 0;
    spool->has_waiting_file = false;
    buffer_free(&spool->head);
}
