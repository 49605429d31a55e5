#include "runtime/keeper.h"

#include "runtime/system.h"

#include <time.h>

enum { KEEP_ALIVE_MILLIS = 200 };

static void *keep_alive(void *argument)
{
    Keeper *keeper = argument;
    pthread_mutex_lock(&keeper->lock);
    while (!keeper->is_over) {
        if (keeper->is_on_duty)
            keeper->link->keep_alive(keeper->stream);
        int64_t due = clock_millis() + KEEP_ALIVE_MILLIS;
        pthread_cond_clockwait(&keeper->ended, &keeper->lock, CLOCK_MONOTONIC,
                               &(struct timespec){due / 1000, due % 1000 * 1000000});
    }
    pthread_mutex_unlock(&keeper->lock);
    return NULL;
}

bool keeper_start(Keeper *keeper, const Link *link, Source *stream, Error *error)
{
    *keeper = (Keeper){link, stream, .lock = PTHREAD_MUTEX_INITIALIZER,
                       .ended = PTHREAD_COND_INITIALIZER};
    return thread_start(&keeper->thread, keep_alive, keeper, error);
}

void keeper_stop(Keeper *keeper)
{
    WITH_SOURCE(keeper, keeper->is_over = true);
    pthread_cond_signal(&keeper->ended);
    pthread_join(keeper->thread, NULL);
}
