/* Requests to the registry and to a token endpoint. */
#pragma once

#include "core/security_options.h"

enum {
    HTTP_OK = 200,
    HTTP_UNAUTHORIZED = 401,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_TIMEOUT = 408,
    HTTP_CONFLICT = 409,
    HTTP_TOO_MANY_REQUESTS = 429,
    HTTP_SERVER_ERROR = 500,
};

typedef struct HttpOptions {
    const char *peer; /* for messages, as in "the Schema Registry" */
    const TlsOptions *tls;
    int64_t connect_timeout_ms;
    int64_t read_timeout_ms;
    const char *proxy_host; /* may be NULL */
    int64_t proxy_port;
} HttpOptions;

typedef struct Url {
    const char *whole;
    const char *shown; /* without the user and password */
} Url;

typedef struct Http Http;

/* False unless it is an http or https URL. */
bool http_parse_url(Arena *arena, const char *text, Url *url);

/* For one part of a path, a query or a form. */
const char *http_escaped(Arena *arena, const char *text);

Http *http_open(HttpOptions options, Error *error);
void http_close(Http *http);

/* Posts `body`, or gets if it is NULL. Returns the status, or 0 with `error` set: as transient
 * where trying again or elsewhere may help. */
long http_request(Http *http, const Url *url, const char *path, const Properties *headers,
                  const char *body, Error *error);

/* Valid until the next request. */
const char *http_reply(Http *http);
