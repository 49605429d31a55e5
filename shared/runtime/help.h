#pragma once

#include "runtime/source.h"

void help_print_usage(const SourceKind *kind);

/* The reference page, in Markdown. */
void help_print_properties(void);

/* Each property whose name holds `part`. False if there is none. */
bool help_print_matching(OptionScope scope, const char *part);
