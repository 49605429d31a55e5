/* Values as Kafka's StringConverter writes them, which is Java's toString(). */
#pragma once

#include "core/writer.h"

Writer string_writer(void);

/* A float or a decimal, as Java prints it. False for any other type. */
bool string_put_number(ByteBuffer *out, const Schema *schema, const Cell *value, Arena *scratch);

void string_put_value(const Writer *writer, ByteBuffer *out, const Schema *schema,
                      const Cell *value, Arena *scratch);
