/* SIGINT and SIGTERM. Leaving at any moment loses nothing, so a signal ends the process at once
 * unless there is something to drain, and draining has a time limit. */
#pragma once

#include <stdbool.h>

void stop_watch_signals(void);

/* While it is on, the first signal only sets stop_is_requested(). */
void stop_set_graceful(bool on);
bool stop_is_requested(void);
