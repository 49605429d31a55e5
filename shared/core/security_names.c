#include "core/security_names.h"

#include <strings.h>

/* clang-format off */
#define HONOURED(property) {.name = (property), .verdict = SECURITY_HONOURED}
#define IGNORED(property, why) {.name = (property), .verdict = SECURITY_IGNORED, .reason = (why)}
#define REFUSED(property, harmless, why) {(property), SECURITY_REFUSED, (why), (harmless)}

#define NO_JSSE "TLS is OpenSSL's, and at least version 1.2"
#define NO_CLAIMS "only the server checks a token's claims"
#define OWN_REFRESH "a token is renewed in the second half of its life"
#define JAVA_CLASS "it names a Java class, which Rowcast cannot run. Remove the property"
#define VENDOR_LOGIN JAVA_CLASS ", and log in with PLAIN, SCRAM, a client certificate, or OAUTHBEARER with " \
    "sasl.oauthbearer.token.endpoint.url"
#define STORE_TYPES "JKS|JCEKS|PKCS12|P12|PEM"
#define OTHER_STORE "only PKCS12 and PEM stores can be read. Export this one as either"
#define NO_ASSERTIONS "a token is asked for only with a client's id and secret. Use those, or a file: URL as the endpoint"
#define OAUTH "org.apache.kafka.common.security.oauthbearer."

const SecurityName SECURITY_NAMES[] = {
    HONOURED("security.protocol"),

    HONOURED("ssl.truststore.location"),
    HONOURED("ssl.truststore.password"),
    HONOURED("ssl.truststore.certificates"),
    HONOURED("ssl.keystore.location"),
    HONOURED("ssl.keystore.password"),
    HONOURED("ssl.keystore.key"),
    HONOURED("ssl.keystore.certificate.chain"),
    HONOURED("ssl.key.password"),
    HONOURED("ssl.endpoint.identification.algorithm"),
    HONOURED("ssl.enabled.protocols"),
    REFUSED("ssl.truststore.type", STORE_TYPES, OTHER_STORE),
    REFUSED("ssl.keystore.type", STORE_TYPES, OTHER_STORE),
    REFUSED("ssl.cipher.suites", NULL, "ciphers are chosen by the server and OpenSSL. Limit them there, and remove the property"),
    REFUSED("ssl.engine.factory.class", "org.apache.kafka.common.security.ssl.DefaultSslEngineFactory", JAVA_CLASS),
    IGNORED("ssl.protocol", NO_JSSE),
    IGNORED("ssl.provider", NO_JSSE),
    IGNORED("ssl.keymanager.algorithm", NO_JSSE),
    IGNORED("ssl.trustmanager.algorithm", NO_JSSE),
    IGNORED("ssl.secure.random.implementation", NO_JSSE),
    IGNORED("ssl.client.auth", "it is a server's setting"),

    HONOURED("sasl.mechanism"),
    HONOURED("sasl.jaas.config"),
    HONOURED("sasl.oauthbearer.token.endpoint.url"),
    HONOURED("sasl.oauthbearer.client.credentials.client.id"),
    HONOURED("sasl.oauthbearer.client.credentials.client.secret"),
    HONOURED("sasl.oauthbearer.scope"),
    HONOURED("sasl.oauthbearer.header.urlencode"),
    HONOURED("sasl.login.connect.timeout.ms"),
    HONOURED("sasl.login.read.timeout.ms"),
    REFUSED("sasl.login.callback.handler.class",
            OAUTH "OAuthBearerLoginCallbackHandler|" OAUTH "secured.OAuthBearerLoginCallbackHandler", VENDOR_LOGIN),
    REFUSED("sasl.client.callback.handler.class", NULL, VENDOR_LOGIN),
    REFUSED("sasl.login.class", NULL, VENDOR_LOGIN),
    REFUSED("sasl.oauthbearer.jwt.retriever.class",
            OAUTH "DefaultJwtRetriever|" OAUTH "ClientCredentialsJwtRetriever|" OAUTH "FileJwtRetriever", NO_ASSERTIONS),
    REFUSED("sasl.oauthbearer.assertion.file", NULL, NO_ASSERTIONS),
    REFUSED("sasl.oauthbearer.assertion.private.key.file", NULL, NO_ASSERTIONS),
    IGNORED("sasl.oauthbearer.assertion.*", "no assertion is made"),
    IGNORED("sasl.oauthbearer.jwt.validator.class", NO_CLAIMS),
    IGNORED("sasl.oauthbearer.scope.claim.name", NO_CLAIMS),
    IGNORED("sasl.oauthbearer.sub.claim.name", NO_CLAIMS),
    IGNORED("sasl.oauthbearer.clock.skew.seconds", NO_CLAIMS),
    IGNORED("sasl.oauthbearer.expected.*", NO_CLAIMS),
    IGNORED("sasl.oauthbearer.jwks.*", NO_CLAIMS),
    IGNORED("sasl.login.refresh.*", OWN_REFRESH),
    IGNORED("sasl.login.retry.*", OWN_REFRESH),
    IGNORED("sasl.kerberos.*", "Kerberos is not used"),

    HONOURED("basic.auth.credentials.source"),
    HONOURED("basic.auth.user.info"),
    HONOURED("bearer.auth.credentials.source"),
    HONOURED("bearer.auth.token"),
    HONOURED("bearer.auth.issuer.endpoint.url"),
    HONOURED("bearer.auth.client.id"),
    HONOURED("bearer.auth.client.secret"),
    HONOURED("bearer.auth.scope"),
    HONOURED("bearer.auth.logical.cluster"),
    HONOURED("bearer.auth.identity.pool.id"),
    HONOURED("request.header.*"),
    REFUSED("bearer.auth.custom.provider.class", NULL, JAVA_CLASS),
    IGNORED("bearer.auth.scope.claim.name", NO_CLAIMS),
    IGNORED("bearer.auth.sub.claim.name", NO_CLAIMS),
    IGNORED("bearer.auth.cache.*", OWN_REFRESH),
};
/* clang-format on */

const size_t SECURITY_NAME_COUNT = COUNT_OF(SECURITY_NAMES);

static const char *without_prefixes(const char *name)
{
    static const char *const prefixes[] = {"producer.",        "admin.",          "signal.",
                                           "consumer.",        "override.",       "key.converter.",
                                           "value.converter.", "schema.registry."};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts_with_any_case(name, prefixes[i]))
            name += strlen(prefixes[i]);
    return name;
}

static const SecurityName *find(const char *name)
{
    for (const SecurityName *known = SECURITY_NAMES; known < SECURITY_NAMES + SECURITY_NAME_COUNT;
         known++) {
        size_t stem = strcspn(known->name, "*");
        if (strncasecmp(name, known->name, stem + !known->name[stem]) == 0)
            return known;
    }
    return NULL;
}

static void refuse_unknown(Arena *arena, const char *name, const char *rest, Error *error)
{
    if (error_is_full(error))
        return;
    const char *nearest = NULL;
    size_t least = SIZE_MAX;
    for (size_t i = 0; i < SECURITY_NAME_COUNT; i++) {
        size_t distance = text_edit_distance(SECURITY_NAMES[i].name, rest);
        if (distance < least) {
            least = distance;
            nearest = SECURITY_NAMES[i].name;
        }
    }
    property_refuse_unknown(error, name,
                            arena_format(arena, "%.*s%s", (int)(rest - name), name, nearest));
}

void security_names_check(Arena *arena, const Properties *given, Properties *ignored, Error *error)
{
    for (size_t i = 0; i < given->count; i++) {
        const char *name = given->items[i].name;
        const char *rest = without_prefixes(name);
        const SecurityName *known = find(rest);
        const char *reason = known && known->verdict == SECURITY_IGNORED ? known->reason : NULL;
        if (!known && (text_starts_with_any_case(rest, "ssl.") ||
                       text_starts_with_any_case(rest, "sasl.") || strcasestr(name, "converter.")))
            refuse_unknown(arena, name, rest, error);
        else if (!known)
            reason = "it tunes Java's client";
        if (reason && !properties_find(ignored, name))
            properties_add(arena, ignored, (Property){name, reason, 0});
    }
}
