#include "runtime/http.h"

#include "runtime/system.h"
#include "runtime/tls_files.h"

#include <curl/curl.h>
#include <stdlib.h>

enum { REPLY_SIZE_MAX = 16 * 1024 * 1024 };

struct Http {
    HttpOptions options;
    TlsFiles files;
    CURL *curl;
    ByteBuffer reply;
    char failure[CURL_ERROR_SIZE];
};

bool http_parse_url(Arena *arena, const char *text, Url *url)
{
    CURLU *parsed = curl_url();
    char *shown = NULL;
    bool valid = (text_starts_with_any_case(text, "http://") ||
                  text_starts_with_any_case(text, "https://")) &&
                 !curl_url_set(parsed, CURLUPART_URL, text, 0) &&
                 !curl_url_set(parsed, CURLUPART_USER, NULL, 0) &&
                 !curl_url_set(parsed, CURLUPART_PASSWORD, NULL, 0) &&
                 !curl_url_get(parsed, CURLUPART_URL, &shown, 0) && !strchr(shown, '@');
    if (valid)
        *url = (Url){text, arena_copy(arena, shown, strcspn(shown, "?"))};
    curl_free(shown);
    curl_url_cleanup(parsed);
    return valid;
}

const char *http_escaped(Arena *arena, const char *text)
{
    char *escaped = curl_easy_escape(NULL, text, 0);
    const char *copy = arena_copy_text(arena, escaped);
    curl_free(escaped);
    return copy;
}

static size_t take_reply(char *data, size_t size, size_t count, void *reply)
{
    if (((ByteBuffer *)reply)->length + size * count > REPLY_SIZE_MAX)
        return 0;
    buffer_put(reply, (Bytes){data, size * count});
    return size * count;
}

Http *http_open(HttpOptions options, Error *error)
{
    TlsFiles files;
    if (!tls_files_open(options.tls, &files, error))
        return NULL;
    CURL *curl = curl_easy_init();
    Http *http = heap_zeroed(sizeof *http);
    *http = (Http){options, files, curl, {.allocator = HEAP}, ""};
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_reply);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &http->reply);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, http->failure);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, (long)options.connect_timeout_ms);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)options.read_timeout_ms);
    /* Java's client does not read http_proxy or no_proxy either. */
    bool has_proxy = options.proxy_host && options.proxy_port > 0;
    curl_easy_setopt(curl, CURLOPT_PROXY, has_proxy ? options.proxy_host : "");
    curl_easy_setopt(curl, CURLOPT_PROXYPORT, has_proxy ? (long)options.proxy_port : 0L);
    curl_easy_setopt(curl, CURLOPT_NOPROXY, "");
    /* As in Java, a trust store takes the place of the system's. */
    if (files.authorities) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, files.authorities);
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    }
    curl_easy_setopt(curl, CURLOPT_SSLCERT, files.certificate);
    curl_easy_setopt(curl, CURLOPT_SSLKEY, files.key);
    curl_easy_setopt(curl, CURLOPT_SSL_VERIFYHOST, options.tls->checks_name ? 2L : 0L);
    curl_easy_setopt(curl, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
    return http;
}

void http_close(Http *http)
{
    if (!http)
        return;
    curl_easy_cleanup(http->curl);
    tls_files_close(&http->files);
    buffer_free(&http->reply);
    free(http);
}

static void explain(const Http *http, const Url *url, CURLcode result, Error *error)
{
    const TlsOptions *tls = http->options.tls;
    const char *peer = http->options.peer;
    if (result == CURLE_PEER_FAILED_VERIFICATION)
        error_set(error, ERROR_CONFIG,
                  "Cannot trust %s at %s: %s. Put its authority in %s. The certificate must name "
                  "the host, unless %s is set to nothing.",
                  peer, url->shown, http->failure, tls->authorities.property, tls->name_property);
    else if (strstr(http->failure, "alert") && tls_is_refusal(http->failure))
        error_set(error, ERROR_CONFIG, "Cannot log in to %s at %s: %s. Check %s.", peer, url->shown,
                  http->failure, tls->key.property);
    else
        error_set(error, ERROR_TRANSIENT, "Cannot reach %s at %s: %s.", peer, url->shown,
                  curl_easy_strerror(result));
}

long http_request(Http *http, const Url *url, const char *path, const Properties *headers,
                  const char *body, Error *error)
{
    Arena arena = {.allocator = HEAP};
    struct curl_slist *lines = curl_slist_append(NULL, "Expect:");
    for (const Property *header = headers->items; header < headers->items + headers->count;
         header++)
        lines =
            curl_slist_append(lines, arena_format(&arena, "%s: %s", header->name, header->value));
    curl_easy_setopt(http->curl, CURLOPT_HTTPHEADER, lines);
    curl_easy_setopt(http->curl, CURLOPT_URL, arena_format(&arena, "%s%s", url->whole, path));
    if (body)
        curl_easy_setopt(http->curl, CURLOPT_COPYPOSTFIELDS, body);
    else
        curl_easy_setopt(http->curl, CURLOPT_HTTPGET, 1L);

    long status = 0;
    buffer_clear(&http->reply);
    CURLcode result = curl_easy_perform(http->curl);
    curl_easy_getinfo(http->curl, CURLINFO_RESPONSE_CODE, &status);
    curl_slist_free_all(lines);
    arena_free(&arena);
    if (result != CURLE_OK)
        explain(http, url, result, error);
    else if (status == HTTP_TIMEOUT || status == HTTP_TOO_MANY_REQUESTS ||
             status >= HTTP_SERVER_ERROR)
        error_set(error, ERROR_TRANSIENT, "Cannot use %s at %s: it answers with HTTP status %ld.",
                  http->options.peer, url->shown, status);
    else
        return status;
    return 0;
}

const char *http_reply(Http *http)
{
    return buffer_text(&http->reply);
}
