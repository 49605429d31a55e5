/* Moving stored files from the working folder to their topics' folders. */
#pragma once

#include "runtime/folder_state.h"

/* The files are durable, and the stored state covers all of each. */
bool folder_publish(const Folder *folder, const FolderFile *files, size_t count, Error *error);

/* Drops all that the stored state does not cover, publishes the rest, and gives that state. It can
 * be cut short at any step and done again. `is_inherited` says that the files were another
 * instance's, which may still have them open. */
bool folder_settle(const Folder *folder, bool is_inherited, Arena *arena, FolderState *state,
                   Error *error);
