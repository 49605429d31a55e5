#include "runtime/registry.h"

#include "runtime/oauth.h"
#include "runtime/system.h"

#include <stdlib.h>

struct Registry {
    Arena arena;
    const char *side;
    const RegistryOptions *options;
    const char *property; /* that holds the URLs */
    Url *endpoints;
    size_t endpoint_count;
    size_t current;
    Http *http;
};

static long request_once(Registry *registry, const char *path, const char *body, Error *error)
{
    const RegistrySecurity *security = &registry->options->security;
    Arena arena = {.allocator = HEAP};
    Properties headers = {0};
    properties_add(&arena, &headers,
                   (Property){"Content-Type", "application/vnd.schemaregistry.v1+json", 0});
    for (size_t i = 0; i < security->headers.count; i++)
        properties_add(&arena, &headers, security->headers.items[i]);
    BearerToken token;
    bool may_ask = !security->oauth || oauth_token(&arena, security->oauth, &token, error);
    if (may_ask && security->oauth)
        properties_add(
            &arena, &headers,
            (Property){"Authorization", arena_format(&arena, "Bearer %s", token.text), 0});
    long status = may_ask ? http_request(registry->http, &registry->endpoints[registry->current],
                                         path, &headers, body, error)
                          : 0;
    arena_free(&arena);
    return status;
}

/* Returns the HTTP status, or 0 with `error` set, and then the next URL has its turn. */
static long request(Registry *registry, const char *path, const char *body, Error *error)
{
    const OAuthOptions *oauth = registry->options->security.oauth;
    long status = request_once(registry, path, body, error);
    /* A token may be revoked before its time. */
    if (status == HTTP_UNAUTHORIZED && oauth) {
        oauth_forget(oauth);
        status = request_once(registry, path, body, error);
    }
    if (status == 0)
        registry->current = (registry->current + 1) % registry->endpoint_count;
    return status;
}

static bool add_endpoint(Registry *registry, const char *text, Error *error)
{
    size_t length = strlen(text);
    while (length > 0 && text[length - 1] == '/')
        length--;
    return http_parse_url(
               &registry->arena, arena_copy(&registry->arena, text, length),
               ARENA_PUSH(&registry->arena, registry->endpoints, registry->endpoint_count)) ||
           FAIL(error, ERROR_CONFIG,
                "%s must be a list of URLs such as http://host:8081, with any password "
                "percent-encoded.",
                registry->property);
}

static bool refuse_credentials(const Registry *registry, long status, Error *error)
{
    const char *property = registry->options->security.property;
    const char *url = registry->endpoints[registry->current].shown;
    if (property)
        return FAIL(error, ERROR_CONFIG,
                    "The Schema Registry at %s refuses access (HTTP status %ld). Check the "
                    "credentials of %s, and their rights.",
                    url, status, property);
    return FAIL(error, ERROR_CONFIG,
                "The Schema Registry at %s refuses access (HTTP status %ld). Check the user and "
                "password in %s, or set %s.converter.basic.auth.user.info or bearer.auth.*.",
                url, status, registry->property, registry->side);
}

static bool reach(Registry *registry, const char *urls, Error *error)
{
    size_t count;
    const char **list = text_split_list(&registry->arena, urls, &count);
    for (size_t i = 0; i < count || i == 0; i++)
        if (!add_endpoint(registry, count ? list[i] : "", error))
            return false;
    for (size_t i = 0; i < count; i++) {
        long status = request(registry, "/config", NULL, error);
        if (status != 0) {
            *error = (Error){0};
            return status != HTTP_UNAUTHORIZED || refuse_credentials(registry, status, error);
        }
    }
    if (error->kind == ERROR_TRANSIENT)
        error_add(error, ERROR_TRANSIENT, "Check %s.", registry->property);
    return false;
}

Registry *registry_open(const char *side, const RegistryOptions *options, Error *error)
{
    Registry *registry = heap_zeroed(sizeof *registry);
    registry->arena.allocator = HEAP;
    registry->side = side;
    registry->options = options;
    registry->property = arena_format(&registry->arena, "%s.converter.schema.registry.url", side);
    registry->http = http_open((HttpOptions){"the Schema Registry", &options->security.tls,
                                             options->connect_timeout_ms, options->read_timeout_ms,
                                             options->proxy_host, options->proxy_port},
                               error);
    if (registry->http && reach(registry, options->urls, error))
        return registry;
    registry_close(registry);
    return NULL;
}

void registry_close(Registry *registry)
{
    if (!registry)
        return;
    http_close(registry->http);
    arena_free(&registry->arena);
    free(registry);
}

/* Each round tries every URL once. */
static long request_patiently(Registry *registry, const char *path, const char *body, Error *error)
{
    const RegistryOptions *options = registry->options;
    int64_t pause = options->first_wait_ms;
    for (int64_t retries = 0;; retries++) {
        Error absence;
        bool is_last = retries == options->max_retries;
        for (size_t left = registry->endpoint_count; left > 0; left--) {
            long status = request(registry, path, body, &absence);
            if (status != 0)
                return status;
            if (!is_last || left > 1)
                log_line("%s Trying again.", absence.message);
        }
        if (is_last) {
            error_set(error, ERROR_TRANSIENT,
                      "%s Start again once it is back, or remove %s.converter.max.retries to wait "
                      "without limit.",
                      absence.message, registry->side);
            return 0;
        }
        pause = pause < options->longest_wait_ms ? pause : options->longest_wait_ms;
        sleep_millis(pause);
        pause *= 2;
    }
}

long registry_ask(Registry *registry, const char *path, json_object *body, json_object **reply,
                  Error *error)
{
    *reply = NULL;
    long status = request_patiently(registry, path, body ? json_text(body) : NULL, error);
    if (status == HTTP_UNAUTHORIZED || status == HTTP_FORBIDDEN)
        return refuse_credentials(registry, status, error);
    if (status != 0)
        *reply = json_tokener_parse(http_reply(registry->http));
    return status;
}
