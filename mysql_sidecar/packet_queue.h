/* The client libraries can only block, so a thread reads the dump into a bounded queue. */
#pragma once

#include "transport.h"

typedef struct PacketQueue PacketQueue;

PacketQueue *packet_queue_open(const DatabaseOptions *options, const DumpRequest *request,
                               Error *error);
void packet_queue_close(PacketQueue *queue);

/* Does not block: gives missing bytes if none has come. The packet is good until the next call. */
bool packet_queue_next(PacketQueue *queue, Bytes *packet, Error *error);

/* Becomes readable when packet_queue_next() has something again. */
int packet_queue_descriptor(const PacketQueue *queue);
