#include "runtime/stop.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum { DRAIN_SECONDS_MAX = 10 };

static volatile sig_atomic_t graceful;
static volatile sig_atomic_t requested;

static void on_signal(int signal_number)
{
    static const char note[] = "Stopped before the destination acknowledged everything. The next "
                               "run sends the rest again.\n";
    if (graceful && !requested && signal_number != SIGALRM) {
        requested = true;
        alarm(DRAIN_SECONDS_MAX);
        return;
    }
    if (graceful)
        (void)!write(STDERR_FILENO, note, sizeof note - 1);
    _exit(EXIT_SUCCESS);
}

void stop_watch_signals(void)
{
    struct sigaction action = {.sa_handler = on_signal};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGALRM, &action, NULL);
    signal(SIGPIPE, SIG_IGN);
}

void stop_set_graceful(bool on)
{
    graceful = on;
}

bool stop_is_requested(void)
{
    return requested;
}
