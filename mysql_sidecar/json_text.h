/* JSON as MySQL prints it, in the form that json_node_print() gives the same document. */
#pragma once

#include "core/buffer.h"

/* A NUL follows `text`. */
Bytes json_text_tighten(Bytes text, Arena *arena);
