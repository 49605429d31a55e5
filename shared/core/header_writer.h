/* Header values as Kafka's SimpleHeaderConverter writes them. It looks like JSON, but is not
 * always. */
#pragma once

#include "core/writer.h"

Writer header_writer(bool null_becomes_default);

/* A value that is not NULL, as the whole of a header. */
void header_put_bare(ByteBuffer *out, const Schema *schema, const Cell *value, Arena *scratch);
