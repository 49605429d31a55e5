#pragma once

#include "core/options.h"
#include "runtime/system.h"

#define WAY_PAST_LOGGED_CHANGES \
    "To pass what is already logged, drop it with event.processing.failure.handling.mode=warn, " \
    "or leave the table out with table.exclude.list"

/* Where the mode lets the changes that the error is about pass, it is cleared, and logged unless
 * the mode says not to. */
static inline bool failure_passes(FailureMode mode, Error *error)
{
    if (mode == FAILURE_FAIL)
        return false;
    if (mode == FAILURE_WARN)
        log_line("Dropping changes: %s", error->message);
    error->kind = ERROR_NONE;
    return true;
}

/* For changes whose rows are not in the log. */
static inline bool unreadable_change_passes(const Options *options, Error *error)
{
    return failure_passes(options->processing_failure_mode, error);
}

/* For an event whose rows cannot be made out. */
static inline bool damaged_event_passes(const Options *options, Error *error)
{
    if (options->damage_mode == FAILURE_FAIL)
        error_add(error, error->kind,
                  "To go on without its rows, set "
                  "event.deserialization.failure.handling.mode=warn.");
    return failure_passes(options->damage_mode, error);
}
