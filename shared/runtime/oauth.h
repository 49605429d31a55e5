/* Bearer tokens, for Kafka and the registry: by OAuth's client credentials, or from a file. */
#pragma once

#include "core/security_options.h"

typedef struct BearerToken {
    const char *text;
    int64_t expiry; /* in milliseconds since 1970 */
} BearerToken;

/* One token serves all who pass the same `options`, for the first half of its life, and to its end
 * while no other can be had. Any thread may call these. */
bool oauth_token(Arena *arena, const OAuthOptions *options, BearerToken *token, Error *error);

/* After a server has refused the token. */
void oauth_forget(const OAuthOptions *options);
