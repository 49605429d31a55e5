/* The connection to a Schema Registry: its URLs, timeouts and retries. */
#pragma once

#include "core/buffer.h"
#include "core/converter_options.h"
#include "core/error.h"
#include "runtime/http.h"
#include "runtime/json.h"

typedef struct Registry Registry;

/* `side` is "key" or "value", for messages. Fails if none of the URLs answers. */
Registry *registry_open(const char *side, const RegistryOptions *options, Error *error);
void registry_close(Registry *registry);

/* Posts `body`, or gets if it is NULL. While the registry is away, it waits as the options say.
 * Returns the HTTP status, or 0 with `error` set. The caller owns `reply`, which may be NULL. */
long registry_ask(Registry *registry, const char *path, json_object *body, json_object **reply,
                  Error *error);
