/* Chooses the subject and the registry's id for each schema, as Confluent's serializer does. */
#pragma once

#include "core/converter_options.h"
#include "core/error.h"

enum { NO_SCHEMA_ID = -1 };

typedef struct SchemaIds SchemaIds;

/* `side` is "key" or "value". Fails if no registry answers. */
SchemaIds *schema_ids_open(const char *side, const RegistryOptions *options, Error *error);
void schema_ids_close(SchemaIds *ids);

/* Gives only an id under which a consumer reads the bytes as `schema` would. For a key, `id`
 * comes in as the last one of this table in this topic, which is kept unless the options allow
 * another. */
bool schema_ids_find(SchemaIds *ids, const char *topic, const char *schema, int32_t *id,
                     Error *error);
