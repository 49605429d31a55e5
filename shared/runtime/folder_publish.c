#include "runtime/folder_publish.h"

#include "runtime/system.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

static bool move_to_topic(const Folder *folder, const FolderFile *file, const char *topic_path,
                          Error *error)
{
    if (mkdir(topic_path, 0777) != 0 && errno != EEXIST)
        return folder_fail(error, "create", topic_path);
    int topic = open(topic_path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (topic < 0 && (errno == ENOTDIR || errno == ELOOP))
        return FAIL(error, ERROR_PERMANENT,
                    "%s is a file or a symbolic link, where a topic's folder belongs. Move it away "
                    "and start again, and no change is lost.",
                    topic_path);
    bool is_moved = topic >= 0 && renameat(AT_FDCWD, folder_draft_path(folder, file).text, topic,
                                           file->name) == 0;
    return folder_close_file(topic, is_moved, topic_path, error);
}

/* The moves must be durable before a later state stops naming the files. */
bool folder_publish(const Folder *folder, const FolderFile *files, size_t count, Error *error)
{
    for (size_t i = 0; i < count; i++) {
        Path topic = folder_topic_path(folder, files[i].topic);
        if (!move_to_topic(folder, &files[i], topic.text, error) ||
            !folder_sync_each(count, topic.text, error))
            return false;
    }
    return count == 0 ||
           (folder_sync_each(count, folder->path, error) && folder_sync_all(folder, count, error));
}

static int compare_with_file(const void *name, const void *file)
{
    return strcmp(name, ((const FolderFile *)file)->name);
}

static bool is_unstored(const FolderState *state, const char *entry)
{
    const char *suffix = strrchr(entry, '.');
    return suffix && strcmp(suffix, FILE_DRAFT_SUFFIX) == 0 &&
           !bsearch(path_of("%.*s", (int)(suffix - entry), entry).text, state->files,
                    state->file_count, sizeof *state->files, compare_with_file);
}

static bool drop_unstored(const Folder *folder, const FolderState *state, Error *error)
{
    DIR *listing = opendir(folder->work.text);
    if (!listing)
        return folder_fail(error, "read", folder->work.text);
    const struct dirent *entry;
    do {
        errno = 0;
        entry = readdir(listing);
    } while (entry && (!is_unstored(state, entry->d_name) ||
                       unlink(path_of("%s/%s", folder->work.text, entry->d_name).text) == 0));
    bool is_done = errno == 0 || folder_fail(error, "clean", folder->work.text);
    closedir(listing);
    return is_done;
}

/* Leaves in the state those files that are still to be published. */
static bool keep_unpublished(const Folder *folder, FolderState *state, Error *error)
{
    size_t kept = 0;
    for (const FolderFile *file = state->files; file < state->files + state->file_count; file++) {
        Path path = folder_draft_path(folder, file);
        struct stat status;
        if (lstat(path.text, &status) != 0) {
            if (errno == ENOENT)
                continue;
            return folder_fail(error, "read", path.text);
        }
        if (!S_ISREG(status.st_mode) || status.st_size < file->size)
            return FAIL(error, ERROR_PERMANENT,
                        "%s lacks some of the %" PRId64 " bytes that were stored in it. Restore "
                        "it, or remove it and do without its records of %s.",
                        path.text, file->size, file->topic);
        state->files[kept++] = *file;
    }
    state->file_count = kept;
    return true;
}

static Path copy_path(const Folder *folder, const FolderFile *file)
{
    return path_of("%s/%s.copy" FILE_DRAFT_SUFFIX, folder->work.text, file->name);
}

/* The first call shares blocks where it can, and the second works on any file system. */
static bool copy_bytes(int from, int to, size_t left)
{
    while (left > 0) {
        ssize_t copied = copy_file_range(from, NULL, to, NULL, left, 0);
        if (copied <= 0)
            copied = sendfile(to, from, NULL, left);
        if (copied == 0)
            errno = EIO;
        if (copied <= 0)
            return false;
        left -= (size_t)copied;
    }
    return true;
}

static bool copy_stored(const char *from_path, const char *to_path, int64_t size, Error *error)
{
    int from = open(from_path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    if (from < 0)
        return folder_fail(error, "read", from_path);
    int to = open(to_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    bool is_copied =
        folder_close_file(to, to >= 0 && copy_bytes(from, to, (size_t)size), to_path, error);
    close(from);
    return is_copied;
}

/* Truncating takes no room on a full disk, but only a copy is safe from an earlier writer. */
static bool cut_to_stored(const Folder *folder, const FolderState *state, bool copies, Error *error)
{
    const FolderFile *end = state->files + state->file_count;
    for (const FolderFile *file = state->files; file < end; file++) {
        if (file->is_closed)
            continue;
        Path draft = folder_draft_path(folder, file);
        Path cut = copies ? copy_path(folder, file) : draft;
        bool is_cut =
            copies ? copy_stored(draft.text, cut.text, file->size, error)
                   : truncate(cut.text, file->size) == 0 || folder_fail(error, "write", cut.text);
        if (!is_cut || !folder_sync_each(state->file_count, cut.text, error))
            return false;
    }
    if (!folder_sync_all(folder, state->file_count, error))
        return false;
    for (const FolderFile *file = state->files; copies && file < end; file++) {
        Path draft = folder_draft_path(folder, file);
        if (!file->is_closed && rename(copy_path(folder, file).text, draft.text) != 0)
            return folder_fail(error, "write", draft.text);
    }
    return true;
}

/* On a disk without room for all copies at once, each file makes room for the next. */
static bool publish_one_by_one(const Folder *folder, const FolderState *state, Error *error)
{
    for (size_t i = 0; i < state->file_count; i++) {
        FolderState one = {.files = &state->files[i], .file_count = 1};
        if (!cut_to_stored(folder, &one, true, error) ||
            !folder_publish(folder, one.files, 1, error)) {
            drop_unstored(folder, state, &(Error){0});
            return false;
        }
    }
    return true;
}

/* The state's writer may have stopped between renaming it and syncing that. */
bool folder_settle(const Folder *folder, bool is_inherited, Arena *arena, FolderState *state,
                   Error *error)
{
    if (!folder_sync_path(folder->work.text, error) ||
        !folder_state_read(folder, arena, state, error) || !drop_unstored(folder, state, error) ||
        !keep_unpublished(folder, state, error))
        return false;
    if (cut_to_stored(folder, state, is_inherited, error))
        return folder_publish(folder, state->files, state->file_count, error);
    if (!is_inherited)
        return false;
    *error = (Error){0};
    return drop_unstored(folder, state, error) && publish_one_by_one(folder, state, error);
}
