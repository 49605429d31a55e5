/* The events of one transaction, held until it commits: in memory, and past a limit in a temporary
 * file that has no name. */
#pragma once

#include "event.h"

typedef struct Spool {
    ByteBuffer buffer; /* the end of the contents; while a file is read, the current event */
    int file;          /* -1 until one is needed */
    uint64_t file_size;
    uint64_t read_at;
} Spool;

/* `table` is whatever the reader should get back with the event. */
typedef struct SpooledEvent {
    Event event;
    void *table;
} SpooledEvent;

Spool spool_new(void);
void spool_free(Spool *spool);

bool spool_add(Spool *spool, const Event *event, void *table, Error *error);
uint64_t spool_size(const Spool *spool);

/* Back to an earlier size. */
void spool_truncate(Spool *spool, uint64_t size);

/* For a transaction that may wait long: all but a small one goes to the file. */
bool spool_put_aside(Spool *spool, Error *error);

/* Sets `found` unless all have been read. The event is good until the next call. */
bool spool_next(Spool *spool, SpooledEvent *next, bool *found, Error *error);
