/* A client of Confluent's Schema Registry API. */
#pragma once

#include "core/buffer.h"
#include "core/error.h"

typedef struct Registry Registry;

/* `urls` is a list, and `property` its name for messages. Fails if none of them answers. */
Registry *registry_open(const char *property, const char *urls, Error *error);
void registry_close(Registry *registry);

/* Gives the schema's id. While the registry is away, it waits. */
bool registry_register(Registry *registry, const char *subject, const char *schema, int32_t *id,
                       Error *error);
