/* The folder of `--output DIR`, as all its parts see it.
 *
 *   DIR/TOPIC/NAME                  a published file
 *   DIR/.rowcast/work/CLAIM/        the working folder, which each claim renames
 *       state.json                  the position, and how much of each file below it covers
 *       part.NAME                   the position's other entries
 *       NAME.part                   a file that is not published yet
 *
 * Whatever changes anything names the working folder by its path, never by a descriptor. So once a
 * successor has renamed it, an earlier instance can at most append to a file that it has open. */
#pragma once

#include "core/buffer.h"
#include "core/error.h"

#include <limits.h>

/* No topic's folder starts with a dot. */
#define FOLDER_OWN ".rowcast"

enum { FOLDER_PATH_MAX = PATH_MAX - 2 * NAME_MAX, FILE_NAME_SIZE = 32 };

typedef struct Path {
    char text[PATH_MAX];
} Path;

typedef struct Folder {
    const char *path;
    Path work;      /* empty until it is found or claimed */
    int descriptor; /* of DIR, during a claim, since syncfs() reports only later errors */
} Folder;

typedef struct FolderFile {
    const char *topic;
    char name[FILE_NAME_SIZE];
    int64_t size;
    bool is_closed; /* nobody writes to it again */
} FolderFile;

Path path_of(const char *format, ...) __attribute__((format(printf, 1, 2)));

#define FILE_DRAFT_SUFFIX ".part"
Path folder_draft_path(const Folder *folder, const FolderFile *file);
Path folder_topic_path(const Folder *folder, const char *topic);

/* Explains errno, as in "Cannot ACTION PATH: …". Returns false. */
bool folder_fail(Error *error, const char *action, const char *path);

/* Closes the descriptor. `is_done` says whether all went well with it, and if not errno says why.
 */
bool folder_close_file(int descriptor, bool is_done, const char *path, Error *error);

bool folder_sync_path(const char *path, Error *error);

/* To make `count` files or folders durable, call the first for each and then the second. A few are
 * synced one by one, and many all at once. */
bool folder_sync_each(size_t count, const char *path, Error *error);
bool folder_sync_all(const Folder *folder, size_t count, Error *error);
