/* Finding the working folder, and taking it away from whoever had it. */
#pragma once

#include "runtime/folder.h"

/* Sets `folder->work`, to nothing if no run has been here. It writes nothing. */
bool folder_find_work(Folder *folder, Error *error);

/* Makes whatever is missing, and gives the working folder a name that only this instance knows.
 * Another connector's folder is refused untouched. */
bool folder_claim(Folder *folder, const char *connector, int lock_socket, Error *error);
void folder_give_up(Folder *folder);
