#include "runtime/snapshot_workers.h"

#include "runtime/system.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { QUEUE_SIZE = 2 * 1024 * 1024 };

typedef struct Worker {
    Workers *all;
    void *reader;
    pthread_t thread;
    Item place; /* of the part that it reads */
} Worker;

struct Workers {
    const Snapshotter *snapshotter;
    const Round *round;
    const char **starts;
    Worker *each;
    size_t count;
    int wakeup;

    /* Splitting may wait for the database, so it has a lock of its own. */
    pthread_mutex_t claim_lock;
    Arena bounds;
    size_t next_table;
    size_t next_part;
    const char *next_from;

    pthread_mutex_t lock;
    pthread_cond_t has_room;
    pthread_cond_t may_begin;
    Item *first;
    Item **end;
    size_t size;
    size_t busy_count;
    bool takes_turns;
    bool is_closing;
};

static bool enqueue(Worker *worker, ItemKind kind, Bytes message, int32_t row_count)
{
    Item *item = HEAP.resize(NULL, NULL, sizeof *item + message.length);
    *item = worker->place;
    item->kind = kind;
    item->row_count = row_count;
    item->message = (Bytes){memcpy(item + 1, message.data, message.length), message.length};

    Workers *workers = worker->all;
    pthread_mutex_lock(&workers->lock);
    if (!workers->first)
        eventfd_write(workers->wakeup, 1);
    *workers->end = item;
    workers->end = &item->next;
    workers->size += sizeof *item + message.length;
    if (kind == ITEM_PART_END && --workers->busy_count == 0)
        pthread_cond_signal(&workers->may_begin);
    while (workers->size >= QUEUE_SIZE && !workers->is_closing)
        pthread_cond_wait(&workers->has_room, &workers->lock);
    bool goes_on = !workers->is_closing;
    pthread_mutex_unlock(&workers->lock);
    return goes_on;
}

static bool take_message(void *worker, PartMessage message)
{
    return enqueue(worker, message.is_edge ? ITEM_EDGE : ITEM_ROWS, message.bytes,
                   message.row_count);
}

static void await_turn(Workers *workers, bool is_resumable)
{
    pthread_mutex_lock(&workers->lock);
    while (is_resumable && workers->takes_turns && workers->busy_count > 0 && !workers->is_closing)
        pthread_cond_wait(&workers->may_begin, &workers->lock);
    workers->busy_count++;
    pthread_mutex_unlock(&workers->lock);
}

/* The part has no table once all are taken. */
static bool claim(Worker *worker, Part *part, Error *error)
{
    Workers *workers = worker->all;
    size_t table = workers->next_table;
    *part = (Part){0};
    if (table == workers->round->table_count)
        return true;
    part->table = &workers->round->tables[table];
    await_turn(workers, workers->next_part == 0 || part->table->version);
    part->from = workers->next_part == 0 ? workers->starts[table] : workers->next_from;
    if (!part->table->statement &&
        !workers->snapshotter->split(worker->reader, part, &workers->bounds, error))
        return false;
    worker->place = (Item){.table = table, .part = workers->next_part, .to = part->to};
    workers->next_from = part->to;
    workers->next_part = part->to ? workers->next_part + 1 : 0;
    workers->next_table += !part->to;
    return true;
}

static void *work(void *argument)
{
    Worker *worker = argument;
    Workers *workers = worker->all;
    Error error = {0};
    for (;;) {
        Part part;
        pthread_mutex_lock(&workers->claim_lock);
        bool claimed = claim(worker, &part, &error);
        pthread_mutex_unlock(&workers->claim_lock);
        if (claimed && !part.table)
            return NULL;
        if (!claimed ||
            !workers->snapshotter->read(worker->reader, &part, take_message, worker, &error))
            break;
        if (!enqueue(worker, ITEM_PART_END, bytes_of_text(""), 0))
            return NULL;
    }
    enqueue(worker, ITEM_FAILURE, (Bytes){(const char *)&error, sizeof error}, 0);
    return NULL;
}

Workers *workers_start(const Snapshotter *snapshotter, const Round *round, const char **starts,
                       Error *error)
{
    Workers *workers = heap_zeroed(sizeof *workers);
    *workers = (Workers){
        .snapshotter = snapshotter,
        .round = round,
        .starts = starts,
        .each = heap_zeroed(round->reader_count * sizeof(Worker)),
        .wakeup = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
        .claim_lock = PTHREAD_MUTEX_INITIALIZER,
        .bounds.allocator = HEAP,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .has_room = PTHREAD_COND_INITIALIZER,
        .may_begin = PTHREAD_COND_INITIALIZER,
        .end = &workers->first,
    };
    bool started =
        workers->wakeup >= 0 ||
        FAIL(error, ERROR_TRANSIENT, "Cannot make an event descriptor: %s.", strerror(errno));
    while (started && workers->count < round->reader_count) {
        Worker *worker = &workers->each[workers->count];
        *worker = (Worker){.all = workers, .reader = round->readers[workers->count]};
        started = thread_start(&worker->thread, work, worker, error);
        workers->count += started;
    }
    if (started)
        return workers;
    workers_stop(workers);
    return NULL;
}

Item *workers_take(Workers *workers)
{
    pthread_mutex_lock(&workers->lock);
    Item *item = workers->first;
    if (item) {
        workers->size -= sizeof *item + item->message.length;
        if (!(workers->first = item->next))
            workers->end = &workers->first;
        if (workers->size < QUEUE_SIZE)
            pthread_cond_broadcast(&workers->has_room);
    } else {
        eventfd_read(workers->wakeup, &(eventfd_t){0});
    }
    pthread_mutex_unlock(&workers->lock);
    return item;
}

void workers_take_turns(Workers *workers, bool on)
{
    pthread_mutex_lock(&workers->lock);
    workers->takes_turns = on;
    if (!on)
        pthread_cond_signal(&workers->may_begin);
    pthread_mutex_unlock(&workers->lock);
}

int workers_descriptor(const Workers *workers)
{
    return workers->wakeup;
}

void workers_stop(Workers *workers)
{
    if (!workers)
        return;
    pthread_mutex_lock(&workers->lock);
    workers->is_closing = true;
    pthread_cond_signal(&workers->may_begin);
    pthread_cond_broadcast(&workers->has_room);
    pthread_mutex_unlock(&workers->lock);
    for (size_t i = 0; i < workers->count; i++)
        workers->snapshotter->interrupt(workers->each[i].reader);
    for (size_t i = 0; i < workers->count; i++)
        pthread_join(workers->each[i].thread, NULL);
    for (Item *item; (item = workers_take(workers));)
        free(item);
    close(workers->wakeup);
    arena_free(&workers->bounds);
    free(workers->each);
    free(workers);
}
