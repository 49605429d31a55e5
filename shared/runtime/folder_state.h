/* What a folder stores: the position together with the sizes of the files that it covers. */
#pragma once

#include "runtime/folder.h"

typedef struct FolderState {
    const char *connector; /* NULL until one of the next two is stored */
    const char *position;
    const char *loads;
    int64_t last_number; /* of a file, so that names never go back */

    /* In the order of their names. One that has left the working folder is published. */
    FolderFile *files;
    size_t file_count;
} FolderState;

bool folder_state_read(const Folder *folder, Arena *arena, FolderState *state, Error *error);

/* Atomic and durable. All that it names must be durable already. */
bool folder_state_write(const Folder *folder, const FolderState *state, Error *error);

/* Missing bytes if there is no such part. */
bool folder_part_read(const Folder *folder, Arena *arena, const char *name, Bytes *text,
                      Error *error);
bool folder_part_write(const Folder *folder, const char *name, Bytes text, Error *error);
bool folder_parts_remove(const Folder *folder, Error *error);
