#include "packet_queue.h"

#include "runtime/system.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { QUEUE_SIZE = 1024 * 1024 };

struct PacketQueue {
    Dump dump;
    pthread_t reader;
    int wakeup;

    /* The reader fills one buffer with sizes and packets while the other is drained. */
    pthread_mutex_t lock;
    pthread_cond_t has_room;
    ByteBuffer filling;
    bool is_awaited;
    bool is_closing;
    Error failure;

    ByteBuffer draining;
    size_t drained;
};

static void *read_packets(void *argument)
{
    PacketQueue *queue = argument;
    Error error;
    for (bool goes_on = true; goes_on;) {
        Bytes packet;
        bool received =
            dump_next(&queue->dump, &packet, &error) &&
            (packet.data || FAIL(&error, ERROR_TRANSIENT, "The server ended the binlog stream."));
        pthread_mutex_lock(&queue->lock);
        if (received) {
            buffer_put(&queue->filling,
                       (Bytes){(const char *)&packet.length, sizeof packet.length});
            buffer_put(&queue->filling, packet);
        } else {
            queue->failure = error;
        }
        if (queue->is_awaited)
            eventfd_write(queue->wakeup, 1);
        queue->is_awaited = false;
        while (queue->filling.length >= QUEUE_SIZE && !queue->is_closing)
            pthread_cond_wait(&queue->has_room, &queue->lock);
        goes_on = received && !queue->is_closing;
        pthread_mutex_unlock(&queue->lock);
    }
    return NULL;
}

static void destroy(PacketQueue *queue)
{
    dump_close(&queue->dump);
    close(queue->wakeup);
    buffer_free(&queue->filling);
    buffer_free(&queue->draining);
    free(queue);
}

PacketQueue *packet_queue_open(const DatabaseOptions *options, const DumpRequest *request,
                               Error *error)
{
    PacketQueue *queue = heap_zeroed(sizeof *queue);
    queue->filling.allocator = queue->draining.allocator = HEAP;
    pthread_mutex_init(&queue->lock, NULL);
    pthread_cond_init(&queue->has_room, NULL);
    queue->wakeup = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if ((queue->wakeup >= 0 ||
         FAIL(error, ERROR_TRANSIENT, "Cannot make an event descriptor: %s.", strerror(errno))) &&
        dump_open(&queue->dump, options, request, error) &&
        thread_start(&queue->reader, read_packets, queue, error))
        return queue;
    destroy(queue);
    return NULL;
}

void packet_queue_close(PacketQueue *queue)
{
    if (!queue)
        return;
    pthread_mutex_lock(&queue->lock);
    queue->is_closing = true;
    pthread_cond_signal(&queue->has_room);
    pthread_mutex_unlock(&queue->lock);
    dump_interrupt(&queue->dump);
    pthread_join(queue->reader, NULL);
    destroy(queue);
}

static bool swap_buffers(PacketQueue *queue, Error *error)
{
    ByteBuffer empty = queue->draining;
    buffer_clear(&empty);
    pthread_mutex_lock(&queue->lock);
    queue->draining = queue->filling;
    queue->filling = empty;
    queue->drained = 0;
    bool failed = queue->draining.length == 0 && queue->failure.kind != ERROR_NONE;
    if (failed) {
        *error = queue->failure;
    } else if (queue->draining.length == 0) {
        eventfd_read(queue->wakeup, &(eventfd_t){0});
        queue->is_awaited = true;
    }
    pthread_cond_signal(&queue->has_room);
    pthread_mutex_unlock(&queue->lock);
    return !failed;
}

bool packet_queue_next(PacketQueue *queue, Bytes *packet, Error *error)
{
    *packet = (Bytes){NULL, 0};
    if (queue->drained == queue->draining.length && !swap_buffers(queue, error))
        return false;
    if (queue->draining.length == 0)
        return true;
    const char *next = queue->draining.data + queue->drained;
    memcpy(&packet->length, next, sizeof packet->length);
    packet->data = next + sizeof packet->length;
    queue->drained += sizeof packet->length + packet->length;
    return true;
}

int packet_queue_descriptor(const PacketQueue *queue)
{
    return queue->wakeup;
}
