#include "runtime/registry.h"

#include "core/properties.h"
#include "runtime/system.h"

#include <curl/curl.h>
#include <stdlib.h>

enum { REPLY_SIZE_MAX = 16 * 1024 * 1024 };

typedef struct Endpoint {
    const char *url;
    const char *shown; /* without the user and password */
} Endpoint;

struct Registry {
    Arena arena;
    const char *side;
    const RegistryOptions *options;
    const char *property; /* that holds the URLs */
    Endpoint *endpoints;
    size_t endpoint_count;
    size_t current;
    CURL *curl;
    struct curl_slist *headers;
    ByteBuffer reply;
};

static size_t take_reply(char *data, size_t size, size_t count, void *reply)
{
    if (((ByteBuffer *)reply)->length + size * count > REPLY_SIZE_MAX)
        return 0;
    buffer_put(reply, (Bytes){data, size * count});
    return size * count;
}

/* Returns the HTTP status, or 0 with `error` set where trying again or elsewhere may help. */
static long request(Registry *registry, const char *path, const char *body, Error *error)
{
    const Endpoint *endpoint = &registry->endpoints[registry->current];
    ByteBuffer url = {.allocator = HEAP};
    buffer_format(&url, "%s%s", endpoint->url, path);
    curl_easy_setopt(registry->curl, CURLOPT_URL, buffer_text(&url));
    buffer_free(&url);
    if (body)
        curl_easy_setopt(registry->curl, CURLOPT_COPYPOSTFIELDS, body);
    else
        curl_easy_setopt(registry->curl, CURLOPT_HTTPGET, 1L);

    long status = 0;
    buffer_clear(&registry->reply);
    CURLcode result = curl_easy_perform(registry->curl);
    curl_easy_getinfo(registry->curl, CURLINFO_RESPONSE_CODE, &status);
    if (result != CURLE_OK)
        error_set(error, ERROR_TRANSIENT, "Cannot reach the Schema Registry at %s: %s.",
                  endpoint->shown, curl_easy_strerror(result));
    else if (status == HTTP_TIMEOUT || status == HTTP_TOO_MANY_REQUESTS ||
             status >= HTTP_SERVER_ERROR)
        error_set(error, ERROR_TRANSIENT, "The Schema Registry at %s answers with HTTP status %ld.",
                  endpoint->shown, status);
    else
        return status;
    registry->current = (registry->current + 1) % registry->endpoint_count;
    return 0;
}

static bool add_endpoint(Registry *registry, const char *url, Error *error)
{
    CURLU *parsed = curl_url();
    char *shown = NULL;
    bool valid =
        (text_starts_with_any_case(url, "http://") || text_starts_with_any_case(url, "https://")) &&
        !curl_url_set(parsed, CURLUPART_URL, url, 0) &&
        !curl_url_set(parsed, CURLUPART_USER, NULL, 0) &&
        !curl_url_set(parsed, CURLUPART_PASSWORD, NULL, 0) &&
        !curl_url_get(parsed, CURLUPART_URL, &shown, 0) && !strchr(shown, '@');
    if (valid) {
        size_t length = strlen(url);
        while (length > 0 && url[length - 1] == '/')
            length--;
        Endpoint endpoint = {arena_copy(&registry->arena, url, length),
                             arena_copy_text(&registry->arena, shown)};
        *ARENA_PUSH(&registry->arena, registry->endpoints, registry->endpoint_count) = endpoint;
    }
    curl_free(shown);
    curl_url_cleanup(parsed);
    return valid || FAIL(error, ERROR_CONFIG,
                         "%s must be a list of URLs such as http://host:8081, with any password "
                         "percent-encoded.",
                         registry->property);
}

static bool refuse_credentials(const Registry *registry, long status, Error *error)
{
    return FAIL(error, ERROR_CONFIG,
                "The Schema Registry at %s refuses access (HTTP status %ld). Check the user and "
                "password in %s.",
                registry->endpoints[registry->current].shown, status, registry->property);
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
    error_add(error, ERROR_TRANSIENT, "Check %s.", registry->property);
    return false;
}

Registry *registry_open(const char *side, const RegistryOptions *options, Error *error)
{
    Registry *registry = heap_zeroed(sizeof *registry);
    registry->arena.allocator = registry->reply.allocator = HEAP;
    registry->side = side;
    registry->options = options;
    registry->property = arena_format(&registry->arena, "%s.converter.schema.registry.url", side);
    registry->headers = curl_slist_append(
        curl_slist_append(NULL, "Content-Type: application/vnd.schemaregistry.v1+json"), "Expect:");
    CURL *curl = registry->curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, registry->headers);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_reply);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &registry->reply);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, (long)options->connect_timeout_ms);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)options->read_timeout_ms);
    /* Java's client does not read http_proxy or no_proxy either. */
    bool has_proxy = options->proxy_host && options->proxy_port > 0;
    curl_easy_setopt(curl, CURLOPT_PROXY, has_proxy ? options->proxy_host : "");
    curl_easy_setopt(curl, CURLOPT_PROXYPORT, has_proxy ? (long)options->proxy_port : 0L);
    curl_easy_setopt(curl, CURLOPT_NOPROXY, "");
    if (reach(registry, options->urls, error))
        return registry;
    registry_close(registry);
    return NULL;
}

void registry_close(Registry *registry)
{
    if (!registry)
        return;
    curl_easy_cleanup(registry->curl);
    curl_slist_free_all(registry->headers);
    buffer_free(&registry->reply);
    arena_free(&registry->arena);
    free(registry);
}

const char *registry_escaped(Arena *arena, const char *text)
{
    char *escaped = curl_easy_escape(NULL, text, 0);
    const char *copy = arena_copy_text(arena, escaped);
    curl_free(escaped);
    return copy;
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
        *reply = json_tokener_parse(buffer_text(&registry->reply));
    return status;
}
