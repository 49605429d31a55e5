#include "runtime/oauth.h"

#include "runtime/http.h"
#include "runtime/json.h"
#include "runtime/system.h"

#include <errno.h>
#include <openssl/evp.h>
#include <stdlib.h>

enum { TOKEN_SIZE_MAX = 64 * 1024, UNSTATED_LIFE_SECONDS = 300 };

static const char TOKEN_CHARACTERS[] =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~+/=";
static const char FILE_SCHEME[] = "file:";

typedef struct Kept {
    const OAuthOptions *options;
    char *text;
    int64_t renewal;
    int64_t expiry;
    struct Kept *next;
} Kept;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Kept *all_kept;

/* The `exp` claim, or 0 if the token is no JWT. */
static int64_t claimed_expiry_seconds(Arena *arena, const char *token)
{
    const char *dot = strchr(token, '.');
    if (!dot)
        return 0;
    size_t length = strcspn(dot + 1, ".");
    char *padded = arena_format(arena, "%.*s%.*s", (int)length, dot + 1, (int)(-length % 4), "===");
    for (char *at = padded; (at = strpbrk(at, "-_"));)
        *at = *at == '-' ? '+' : '/';
    char *decoded = ARENA_NEW(arena, char, strlen(padded) + 1);
    EVP_DecodeBlock((unsigned char *)decoded, (unsigned char *)padded, (int)strlen(padded));
    json_object *claims = json_tokener_parse(decoded);
    int64_t seconds = json_object_get_int64(json_object_object_get(claims, "exp"));
    json_object_put(claims);
    return seconds > 0 && seconds < UINT32_MAX ? seconds : 0;
}

static const char *authorization(Arena *arena, const OAuthOptions *options)
{
    const char *id = options->client_id;
    const char *secret = options->client_secret;
    if (options->escapes_credentials) {
        id = http_escaped(arena, id);
        secret = http_escaped(arena, secret);
    }
    return arena_format(
        arena, "Basic %s",
        bytes_to_base64(arena, bytes_of_text(arena_format(arena, "%s:%s", id, secret))));
}

static bool take_reply(Arena *arena, const Url *url, long status, const char *text,
                       BearerToken *token, Error *error)
{
    json_object *reply = json_tokener_parse(text);
    token->text = arena_copy_text(arena, json_member_text(reply, "access_token"));
    int64_t life = json_object_get_int(json_object_object_get(reply, "expires_in"));
    token->expiry = life > 0 ? wall_clock_millis() + life * 1000 : 0;
    /* Only OAuth's own codes are shown, since a description may repeat the request. */
    const char *code = json_member_text(reply, "error");
    bool is_code = *code && !code[strspn(code, "abcdefghijklmnopqrstuvwxyz_")];
    if (status != HTTP_OK)
        error_set(error, ERROR_CONFIG,
                  "The token endpoint at %s refuses the request (HTTP status %ld%s%s). Check the "
                  "URL, and the client's id, secret and scope.",
                  url->shown, status, is_code ? ", " : "", is_code ? code : "");
    json_object_put(reply);
    return status == HTTP_OK;
}

static bool ask_endpoint(Arena *arena, const OAuthOptions *options, BearerToken *token,
                         Error *error)
{
    Url url;
    if (!http_parse_url(arena, options->url, &url))
        return FAIL(error, ERROR_CONFIG, "%s must be an https, http or file URL.",
                    options->property);
    Property headers[] = {{"Authorization", authorization(arena, options), 0},
                          {"Accept", "application/json", 0}};
    const char *form =
        arena_format(arena, "grant_type=client_credentials%s%s", options->scope ? "&scope=" : "",
                     options->scope ? http_escaped(arena, options->scope) : "");
    Http *http = http_open((HttpOptions){.peer = "the token endpoint",
                                         .tls = &options->tls,
                                         .connect_timeout_ms = options->connect_timeout_ms,
                                         .read_timeout_ms = options->read_timeout_ms},
                           error);
    long status =
        http ? http_request(http, &url, "", &(Properties){headers, COUNT_OF(headers)}, form, error)
             : 0;
    bool got = status != 0 && take_reply(arena, &url, status, http_reply(http), token, error);
    http_close(http);
    return got;
}

static bool read_token_file(Arena *arena, const OAuthOptions *options, BearerToken *token,
                            Error *error)
{
    Bytes contents;
    if (!read_file(arena, options->url + strlen(FILE_SCHEME), TOKEN_SIZE_MAX, &contents))
        return FAIL(error, ERROR_CONFIG, "%s: cannot read %s: %s.", options->property, options->url,
                    strerror(errno));
    *token = (BearerToken){text_trimmed(arena, contents), 0};
    return true;
}

static bool renew(Arena *arena, Kept *kept, Error *error)
{
    const OAuthOptions *options = kept->options;
    BearerToken token = {"", 0};
    if (!(text_starts_with_any_case(options->url, FILE_SCHEME)
              ? read_token_file(arena, options, &token, error)
              : ask_endpoint(arena, options, &token, error)))
        return false;
    size_t length = strspn(token.text, TOKEN_CHARACTERS);
    if (length == 0 || length > TOKEN_SIZE_MAX || token.text[length])
        return FAIL(error, ERROR_CONFIG,
                    "%s: what is there is not a bearer token of up to %d bytes.", options->property,
                    TOKEN_SIZE_MAX);
    int64_t now = wall_clock_millis();
    if (!token.expiry)
        token.expiry = claimed_expiry_seconds(arena, token.text) * 1000;
    if (!token.expiry)
        token.expiry = now + UNSTATED_LIFE_SECONDS * 1000L;
    if (token.expiry <= now)
        return FAIL(error, ERROR_TRANSIENT,
                    "%s: the token there has expired. Renew it, or check this machine's clock.",
                    options->property);
    free(kept->text);
    kept->text = heap_text(bytes_of_text(token.text));
    kept->expiry = token.expiry;
    kept->renewal = now + (token.expiry - now) / 2;
    return true;
}

static Kept *kept_for(const OAuthOptions *options)
{
    for (Kept *kept = all_kept; kept; kept = kept->next)
        if (kept->options == options)
            return kept;
    Kept *kept = heap_zeroed(sizeof *kept);
    *kept = (Kept){.options = options, .next = all_kept};
    return all_kept = kept;
}

bool oauth_token(Arena *arena, const OAuthOptions *options, BearerToken *token, Error *error)
{
    pthread_mutex_lock(&lock);
    Kept *kept = kept_for(options);
    Error failure = {0};
    bool has_one = wall_clock_millis() < kept->renewal || renew(arena, kept, &failure) ||
                   wall_clock_millis() < kept->expiry;
    if (has_one)
        *token = (BearerToken){arena_copy_text(arena, kept->text), kept->expiry};
    else
        *error = failure;
    pthread_mutex_unlock(&lock);
    return has_one;
}

void oauth_forget(const OAuthOptions *options)
{
    pthread_mutex_lock(&lock);
    Kept *kept = kept_for(options);
    kept->renewal = kept->expiry = 0;
    pthread_mutex_unlock(&lock);
}
