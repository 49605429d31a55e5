#include "runtime/registry.h"

#include "core/properties.h"
#include "runtime/json.h"
#include "runtime/system.h"

#include <curl/curl.h>
#include <stdlib.h>

enum {
    REPLY_SIZE_MAX = 16 * 1024 * 1024,
    CONNECT_SECONDS_MAX = 10,
    REQUEST_SECONDS_MAX = 60,
    RETRY_MILLIS_FIRST = 100,
    RETRY_MILLIS_MAX = 5000
};

typedef struct Endpoint {
    const char *url;
    const char *shown; /* without the user and password */
} Endpoint;

struct Registry {
    Arena arena;
    const char *property;
    Endpoint *endpoints;
    size_t endpoint_count;
    size_t current;
    CURL *curl;
    struct curl_slist *headers;
    ByteBuffer reply;
    json_object
        *latest; /* for each subject, the last {schema, id}: a plan is often rebuilt unchanged */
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
    else if (status == 408 || status == 429 || status >= 500)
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
            return status != 401 || refuse_credentials(registry, status, error);
        }
    }
    error_add(error, ERROR_TRANSIENT, "Check %s.", registry->property);
    return false;
}

Registry *registry_open(const char *property, const char *urls, Error *error)
{
    Registry *registry = heap_zeroed(sizeof *registry);
    registry->arena.allocator = registry->reply.allocator = HEAP;
    registry->property = property;
    registry->latest = json_object_new_object();
    registry->headers = curl_slist_append(
        curl_slist_append(NULL, "Content-Type: application/vnd.schemaregistry.v1+json"), "Expect:");
    CURL *curl = registry->curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, registry->headers);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_reply);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &registry->reply);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS_MAX);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)REQUEST_SECONDS_MAX);
    /* Java's client does not read http_proxy either. */
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    if (reach(registry, urls, error))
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
    json_object_put(registry->latest);
    buffer_free(&registry->reply);
    arena_free(&registry->arena);
    free(registry);
}

static long post_patiently(Registry *registry, const char *subject, json_object *body)
{
    /* A subject is made of a topic's name, which needs no escaping. */
    ByteBuffer path = {.allocator = HEAP};
    buffer_format(&path, "/subjects/%s/versions?normalize=false", subject);
    Error absence;
    long status;
    for (int64_t pause = RETRY_MILLIS_FIRST;
         !(status = request(registry, buffer_text(&path), json_text(body), &absence));) {
        log_line("%s Trying again.", absence.message);
        sleep_millis(pause);
        pause = pause * 2 < RETRY_MILLIS_MAX ? pause * 2 : RETRY_MILLIS_MAX;
    }
    buffer_free(&path);
    return status;
}

static json_object *post_schema(Registry *registry, const char *subject, const char *schema,
                                Error *error)
{
    json_object *entry = json_object_new_object();
    json_object_object_add(entry, "schema", json_object_new_string(schema));
    long status = post_patiently(registry, subject, entry);
    json_object *reply = json_tokener_parse(buffer_text(&registry->reply));
    json_object *id = json_object_object_get(reply, "id");
    bool registered = status == 200 && json_object_is_type(id, json_type_int);
    if (registered) {
        json_object_object_add(entry, "id", json_object_get(id));
        json_object_object_add(registry->latest, subject, json_object_get(entry));
    } else if (status == 401 || status == 403) {
        refuse_credentials(registry, status, error);
    } else {
        error_set(
            error, ERROR_PERMANENT,
            "The Schema Registry refuses the schema for subject %s (HTTP status %ld): %.2000s",
            subject, status, json_member_text(reply, "message"));
        error_add(error, ERROR_PERMANENT,
                  status == 409 ? "Set that subject's compatibility to NONE, or leave the column "
                                  "at fault out with column.exclude.list."
                                : "Check %s.",
                  registry->property);
    }
    json_object_put(reply);
    json_object_put(entry);
    return registered ? entry : NULL;
}

bool registry_register(Registry *registry, const char *subject, const char *schema, int32_t *id,
                       Error *error)
{
    json_object *entry = json_object_object_get(registry->latest, subject);
    if (strcmp(json_member_text(entry, "schema"), schema) != 0 &&
        !(entry = post_schema(registry, subject, schema, error)))
        return false;
    *id = json_object_get_int(json_object_object_get(entry, "id"));
    return true;
}
