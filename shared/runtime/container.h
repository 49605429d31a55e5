/* Avro's object container files, uncompressed, around datums that are encoded already. */
#pragma once

#include "core/frames.h"

#define CONTAINER_MAGIC "Obj\1"
#define CONTAINER_SCHEMA "avro.schema"
#define CONTAINER_CODEC "avro.codec"
#define CONTAINER_FORMAT "rowcast.format"
#define CONTAINER_FORMAT_VERSION "1"
#define CONTAINER_TOPIC "rowcast.topic"

/* A block ends once it has this many bytes, or datums. */
enum { CONTAINER_BLOCK_SIZE = 240 * 1024 };

typedef struct SyncMarker {
    char bytes[16];
} SyncMarker;

/* How a route's values become the datums of a file. */
typedef struct DatumForm {
    bool has_branch; /* these two go before the value */
    bool has_length;
    bool has_null; /* otherwise a null is a tombstone, which has no datum */
    char null_branch;
} DatumForm;

/* Missing bytes where the route has only tombstones. */
Bytes container_schema(const RouteSide *value);
DatumForm container_form(const RouteSide *value);

SyncMarker container_new_marker(void);
void container_put_header(ByteBuffer *out, const char *topic, Bytes schema,
                          const SyncMarker *marker);
void container_put_datum(ByteBuffer *out, DatumForm form, Bytes value);

/* A block is this head, the datums and the marker. */
void container_put_block_head(ByteBuffer *out, int64_t count, size_t size);
