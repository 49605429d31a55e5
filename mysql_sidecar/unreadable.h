#pragma once

#include "core/options.h"
#include "runtime/system.h"

#define WAY_PAST_LOGGED_CHANGES \
    "To pass what is already logged, drop it with event.processing.failure.handling.mode=warn, " \
    "or leave the table out with table.exclude.list"

/* For an error about changes whose rows are not in the log. Where the options let those pass, it is
 * cleared, and logged unless they say not to. */
static inline bool unreadable_change_passes(const Options *options, Error *error)
{
    if (options->processing_failure_mode == FAILURE_FAIL)
        return false;
    if (options->processing_failure_mode == FAILURE_WARN)
        log_line("Dropping changes: %s", error->message);
    error->kind = ERROR_NONE;
    return true;
}
