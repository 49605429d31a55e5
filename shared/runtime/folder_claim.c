#include "runtime/folder_claim.h"

#include "runtime/folder_state.h"
#include "runtime/system.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <poll.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define WORK_PARENT "%s/" FOLDER_OWN "/work"

bool folder_find_work(Folder *folder, Error *error)
{
    Path parent = path_of(WORK_PARENT, folder->path);
    *folder->work.text = '\0';
    DIR *listing = opendir(parent.text);
    if (!listing)
        return errno == ENOENT || folder_fail(error, "read", parent.text);
    int count = 0;
    errno = 0;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (*entry->d_name != '.' && count++ == 0)
            folder->work = path_of("%s/%s", parent.text, entry->d_name);
    }
    bool is_listed = errno == 0 || folder_fail(error, "read", parent.text);
    closedir(listing);
    return is_listed && (count <= 1 || FAIL(error, ERROR_PERMANENT,
                                            "%s must hold one folder, and has %d entries, as if "
                                            "one copy was laid over another. "
                                            "Keep only the folder with the newest state.json.",
                                            parent.text, count));
}

static bool make_folder(const char *path, Error *error)
{
    if (mkdir(path, 0777) != 0)
        return errno == EEXIST || folder_fail(error, "create", path);
    Path copy = path_of("%s", path);
    return folder_sync_path(dirname(copy.text), error);
}

static bool make_with_parents(const char *path, Error *error)
{
    Path copy = path_of("%s", path);
    return access(path, F_OK) == 0 ||
           ((strcmp(path, ".") == 0 || make_with_parents(dirname(copy.text), error)) &&
            make_folder(path, error));
}

static bool check_no_link(const char *path, Error *error)
{
    struct stat status;
    return lstat(path, &status) != 0 || !S_ISLNK(status.st_mode) ||
           FAIL(error, ERROR_CONFIG,
                "%s is a symbolic link, and nothing is written outside the folder. Put a real "
                "folder in its place.",
                path);
}

/* It is put in place whole, so of two instances that start at once only one makes it. */
static bool create_work(const Folder *folder, Error *error)
{
    Path own = path_of("%s/" FOLDER_OWN, folder->path);
    Path parent = path_of("%s/new-%s", own.text, random_uuid().text);
    Folder draft = {folder->path, path_of("%s/%s", parent.text, random_uuid().text), -1};
    bool is_made = make_folder(own.text, error) && make_folder(parent.text, error) &&
                   make_folder(draft.work.text, error) &&
                   folder_state_write(&draft, &(FolderState){0}, error) &&
                   (rename(parent.text, path_of(WORK_PARENT, folder->path).text) == 0 ||
                    folder_fail(error, "create a working folder in", own.text));
    return is_made && folder_sync_path(own.text, error);
}

static bool check_owner(const Folder *folder, const char *connector, Error *error)
{
    Arena arena = {.allocator = HEAP};
    FolderState state;
    bool is_ours = folder_state_read(folder, &arena, &state, error) &&
                   (!state.connector || strcmp(state.connector, connector) == 0 ||
                    FAIL(error, ERROR_CONFIG,
                         "The folder %s belongs to the connector \"%s\", not to \"%s\". Give each "
                         "its own.",
                         folder->path, state.connector, connector));
    arena_free(&arena);
    return is_ours;
}

/* The lock is checked after the folder's name was read. If it is lost later, the successor's rename
 * and this one are of the same name, and only one succeeds. */
static bool take_over(Folder *folder, int lock_socket, Error *error)
{
    if (poll(&(struct pollfd){lock_socket, POLLRDHUP, 0}, 1, 0) > 0)
        return FAIL(error, ERROR_TRANSIENT,
                    "The database's connection that holds the connector's lock is lost.");
    Path parent = path_of(WORK_PARENT, folder->path);
    Path work = path_of("%s/%s", parent.text, random_uuid().text);
    if (rename(folder->work.text, work.text) != 0)
        return folder_fail(error, "take over", folder->work.text);
    folder->work = work;
    return folder_sync_path(parent.text, error);
}

/* A writer without the connector's lock, as `load` is, must not take the folder from a run. */
static bool announce(const Folder *folder, bool has_lock, Error *error)
{
    return flock(folder->descriptor, (has_lock ? LOCK_SH : LOCK_EX) | LOCK_NB) == 0 || has_lock ||
           errno != EWOULDBLOCK ||
           FAIL(error, ERROR_TRANSIENT,
                "A run or another load is writing to %s. Stop it, or choose another folder.",
                folder->path);
}

bool folder_claim(Folder *folder, const char *connector, int lock_socket, Error *error)
{
    if (!make_with_parents(folder->path, error))
        return false;
    folder->descriptor = open(folder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder->descriptor < 0)
        return folder_fail(error, "write to", folder->path);
    if (!announce(folder, lock_socket >= 0, error) ||
        !check_no_link(path_of("%s/" FOLDER_OWN, folder->path).text, error) ||
        !check_no_link(path_of(WORK_PARENT, folder->path).text, error) ||
        !folder_find_work(folder, error))
        return false;
    if (!*folder->work.text && !(create_work(folder, error) && folder_find_work(folder, error)))
        return false;
    /* Another connector may store its first position between the first look and the rename. */
    return check_no_link(folder->work.text, error) && check_owner(folder, connector, error) &&
           take_over(folder, lock_socket, error) && check_owner(folder, connector, error);
}

void folder_give_up(Folder *folder)
{
    if (folder->descriptor >= 0)
        close(folder->descriptor);
    folder->descriptor = -1;
    *folder->work.text = '\0';
}
