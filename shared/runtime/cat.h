#pragma once

#include "core/error.h"

#include <stddef.h>

/* Prints the frames of the files, in order, as lines of JSON. "-" is standard input. */
bool cat_files(const char *const *paths, size_t count, bool readable, Error *error);
