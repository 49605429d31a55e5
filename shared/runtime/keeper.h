/* A thread that keeps the database's connection alive, so that a sink may simply block while its
 * destination is slow or away. */
#pragma once

#include "runtime/source.h"

#include <pthread.h>

typedef struct Keeper {
    const Link *link;
    Source *stream;
    pthread_t thread;

    /* The lock is held for calls to the source, and guards the two flags. */
    pthread_mutex_t lock;
    pthread_cond_t ended;
    bool is_on_duty;
    bool is_over;
} Keeper;

#define WITH_SOURCE(keeper, statement) \
    do { \
        pthread_mutex_lock(&(keeper)->lock); \
        statement; \
        pthread_mutex_unlock(&(keeper)->lock); \
    } while (0)

bool keeper_start(Keeper *keeper, const Link *link, Source *stream, Error *error);
void keeper_stop(Keeper *keeper);
