#pragma once

#include "runtime/source.h"

/* All of a program but its source. Returns the exit status. */
int command_line_main(const SourceKind *kind, int argc, char **argv);
