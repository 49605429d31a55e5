/* MySQL's compressed transactions, unpacked one event at a time. */
#pragma once

#include "event.h"

/* `{.buffer.allocator = …}` is a new one, which serves any number of payloads. */
typedef struct PayloadReader {
    struct ZSTD_DCtx_s *zstd;
    ByteBuffer buffer;
} PayloadReader;

typedef bool InnerEventHandler(void *context, const Event *event, Error *error);

/* Each inner event gets the payload's own offset. */
bool payload_unpack(PayloadReader *reader, const Event *payload, InnerEventHandler *handle,
                    void *context, Error *error);
void payload_reader_free(PayloadReader *reader);
