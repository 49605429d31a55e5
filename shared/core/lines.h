/* A record as one line of JSON, the same from the plugin, from `run` and from `cat`. */
#pragma once

#include "core/frames.h"

/* The record's key and value are JSON already. The line ends in a newline. */
void line_put(ByteBuffer *out, Bytes topic, const Record *record);
