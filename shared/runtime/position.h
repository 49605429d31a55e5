/* The stored form of a position: the source's own object, with a format version and its owner. */
#pragma once

#include "core/buffer.h"
#include "core/error.h"

#include "runtime/json.h"

enum { POSITION_FORMAT_VERSION = 1, POSITION_SIZE_MAX = 1024 * 1024 };

/* On the heap. */
char *position_format(const char *connector, json_object *source);

/* The source's object, or NULL. `place` says where the text was stored. */
json_object *position_parse(const char *connector, const char *text, const char *place,
                            Error *error);
