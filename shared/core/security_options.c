#include "core/security_options.h"

#include "core/digits.h"
#include "core/jaas.h"
#include "core/options.h"
#include "core/security_names.h"

#include <stdlib.h>
#include <strings.h>

enum { LAYERS_MAX = 6, HTTP_TIMEOUT_MILLIS = 10000 };

/* One client's view of the properties: a later prefix overrides an earlier one. */
typedef struct Layers {
    Arena *arena;
    Error *error;
    const Properties *given;
    const char *prefixes[LAYERS_MAX];
    size_t count;
} Layers;

/* Several clients may inherit one mistake. */
static void report(const Layers *layers, const char *message)
{
    if (layers->error->kind == ERROR_NONE || !strstr(layers->error->message, message))
        error_add(layers->error, ERROR_CONFIG, "%s", message);
}

#define MISTAKE(layers, ...) report(layers, arena_format((layers)->arena, __VA_ARGS__))

static Layers beneath(Layers layers, const char *prefix)
{
    layers.prefixes[layers.count++] = prefix;
    return layers;
}

/* Under the name that it has in the config, or else would have. The value may be empty. */
static Property find_even_empty(const Layers *layers, const char *name)
{
    Property found = {0};
    for (size_t i = layers->count; i-- > 0 && !found.value;) {
        found.name = arena_format(layers->arena, "%s%s", layers->prefixes[i], name);
        found.value = properties_find(layers->given, found.name);
    }
    return found;
}

static Property find(const Layers *layers, const char *name)
{
    Property found = find_even_empty(layers, name);
    return (Property){found.name, found.value && *found.value ? found.value : NULL, 0};
}

static const char *require(const Layers *layers, const char *name, Property because)
{
    Property found = find(layers, name);
    if (!found.value)
        MISTAKE(layers, "%s is %s, so %s is required.", because.name, because.value, found.name);
    return found.value;
}

static bool is_among(const char *value, const char *choices)
{
    for (size_t length; value && choices && *choices; choices += length + !!choices[length]) {
        length = strcspn(choices, "|");
        if (strlen(value) == length && strncasecmp(value, choices, length) == 0)
            return true;
    }
    return false;
}

/* A value that is none of `choices` is reported, and then counts as missing. */
static Property choose(const Layers *layers, const char *name, const char *choices)
{
    Property found = find(layers, name);
    if (!found.value || is_among(found.value, choices))
        return found;
    char *listed = arena_copy_text(layers->arena, choices);
    for (char *bar = listed; (bar = strchr(bar, '|'));)
        *bar = ' ';
    MISTAKE(layers, "%s: \"%.*s\" is not one of: %s", found.name,
            property_shown_length(found.value), found.value, listed);
    return (Property){found.name, NULL, 0};
}

static int64_t find_timeout(const Layers *layers, const char *name)
{
    Property found = find(layers, name);
    char *end = NULL;
    int64_t millis = found.value ? strtoll(found.value, &end, 10) : HTTP_TIMEOUT_MILLIS;
    if (end && (*end || millis < 0 || millis > INT32_MAX))
        MISTAKE(layers, "%s is not a whole number of milliseconds.", found.name);
    return millis;
}

static bool check_refusals(const Layers *layers, const char *family)
{
    bool passed = true;
    for (const SecurityName *known = SECURITY_NAMES; known < SECURITY_NAMES + SECURITY_NAME_COUNT;
         known++) {
        if (known->verdict != SECURITY_REFUSED || !text_starts_with_any_case(known->name, family))
            continue;
        Property found = find(layers, known->name);
        if (found.value && !is_among(found.value, known->accepted)) {
            MISTAKE(layers, "%s: %s.", found.name, known->reason);
            passed = false;
        }
    }
    return passed;
}

static TlsSource find_source(const Layers *layers, const char *store, const char *inline_part)
{
    Property path = find(layers, arena_format(layers->arena, "ssl.%s.location", store));
    Property text = find(layers, arena_format(layers->arena, "ssl.%s.%s", store, inline_part));
    Property password = find(layers, arena_format(layers->arena, "ssl.%s.password", store));
    if (path.value && text.value)
        MISTAKE(layers, "%s and %s cannot both be set. Remove one, or override it with nothing.",
                path.name, text.name);
    return (TlsSource){text.value ? text.name : path.name,
                       path.value,
                       text.value,
                       password.name,
                       {password.value}};
}

static TlsOptions derive_tls(const Layers *layers)
{
    check_refusals(layers, "ssl.");
    Property chain = find(layers, "ssl.keystore.certificate.chain");
    Property key_password = find(layers, "ssl.key.password");
    Property naming = find_even_empty(layers, "ssl.endpoint.identification.algorithm");
    TlsOptions tls = {.authorities = find_source(layers, "truststore", "certificates"),
                      .key = find_source(layers, "keystore", "key"),
                      .certificate = {.property = chain.name, .text = chain.value},
                      .name_property = naming.name};
    tls.key.passwords[1] = key_password.value;
    if (!tls.key.passwords[0] && (key_password.value || tls.key.text))
        tls.key.password_property = key_password.name;

    /* In Java, this one property is turned off by an empty value. */
    Property check = choose(layers, "ssl.endpoint.identification.algorithm", "https|none");
    tls.checks_name = !naming.value || is_among(check.value, "https");
    Property versions = find(layers, "ssl.enabled.protocols");
    if (versions.value && !strcasestr(versions.value, "TLSv1.2"))
        MISTAKE(layers,
                "%s: TLSv1.2 cannot be ruled out here. Limit the versions on the server, and "
                "remove the property.",
                versions.name);
    return tls;
}

static OAuthOptions *new_oauth(const Layers *layers, const char *url_name, Property because)
{
    OAuthOptions *oauth = ARENA_NEW(layers->arena, OAuthOptions, 1);
    oauth->property = find(layers, url_name).name;
    oauth->url = require(layers, url_name, because);
    oauth->escapes_credentials =
        is_among(choose(layers, "sasl.oauthbearer.header.urlencode", "true|false").value, "true");
    oauth->connect_timeout_ms = find_timeout(layers, "sasl.login.connect.timeout.ms");
    oauth->read_timeout_ms = find_timeout(layers, "sasl.login.read.timeout.ms");
    return oauth;
}

static bool asks_an_endpoint(const OAuthOptions *oauth)
{
    return oauth->url && !text_starts_with_any_case(oauth->url, "file:");
}

static const char *find_either(const Layers *layers, const char *name, const Layers *module,
                               const char *option)
{
    const char *value = find(layers, name).value;
    return value ? value : find(module, option).value;
}

static void derive_oauth_login(const Layers *layers, const Layers *module, Property mechanism,
                               SaslOptions *sasl)
{
    static const char extension[] = "extension_";
    OAuthOptions *oauth = new_oauth(layers, "sasl.oauthbearer.token.endpoint.url", mechanism);
    oauth->client_id =
        find_either(layers, "sasl.oauthbearer.client.credentials.client.id", module, "clientId");
    oauth->client_secret = find_either(layers, "sasl.oauthbearer.client.credentials.client.secret",
                                       module, "clientSecret");
    oauth->scope = find_either(layers, "sasl.oauthbearer.scope", module, "scope");
    oauth->tls = derive_tls(module);
    if (asks_an_endpoint(oauth) && !(oauth->client_id && oauth->client_secret))
        MISTAKE(layers, "%s needs the options clientId and clientSecret.", sasl->property);
    for (size_t i = 0; i < module->given->count; i++) {
        Property option = module->given->items[i];
        if (text_starts_with_any_case(option.name, extension))
            properties_add(layers->arena, &sasl->extensions,
                           (Property){option.name + strlen(extension), option.value, 0});
    }
    sasl->oauth = oauth;
}

/* The package may be left out, or be that of a shaded jar. */
static bool is_module(const char *given, const char *class)
{
    size_t length = strlen(given);
    return strcmp(given, strrchr(class, '.') + 1) == 0 ||
           (length >= strlen(class) && strcmp(given + length - strlen(class), class) == 0);
}

static bool check_module(const Layers *layers, const char *property, const char *module,
                         bool wants_token)
{
    if (wants_token ? is_module(module, "common.security.oauthbearer.OAuthBearerLoginModule")
                    : is_module(module, "common.security.plain.PlainLoginModule") ||
                          is_module(module, "common.security.scram.ScramLoginModule"))
        return true;
    MISTAKE(layers,
            "%s: the login module %s cannot be used. Rowcast has Kafka's PlainLoginModule for "
            "sasl.mechanism=PLAIN, ScramLoginModule for SCRAM and OAuthBearerLoginModule for "
            "OAUTHBEARER, and runs no Java.",
            property, strstr(module, "LoginModule") ? module : "that it names");
    return false;
}

static SaslOptions derive_login(const Layers *layers, Property because, bool wants_token)
{
    SaslOptions sasl = {.property = find(layers, "sasl.jaas.config").name};
    const char *text = require(layers, "sasl.jaas.config", because);
    Jaas jaas;
    Error flaw = {0};
    if (text && !jaas_parse(layers->arena, sasl.property, text, &jaas, &flaw))
        report(layers, flaw.message);
    if (!text || flaw.kind != ERROR_NONE ||
        !check_module(layers, sasl.property, jaas.module, wants_token))
        return sasl;
    Layers module = {layers->arena, layers->error, &jaas.options, {""}, 1};
    if (wants_token) {
        derive_oauth_login(layers, &module, because, &sasl);
        return sasl;
    }
    sasl.user = find(&module, "username").value;
    sasl.password = find(&module, "password").value;
    if (!sasl.user || !sasl.password)
        MISTAKE(layers, "%s needs the options username and password.", sasl.property);
    if (is_among(find(&module, "tokenauth").value, "true"))
        MISTAKE(layers, "%s: librdkafka cannot log in with a delegation token. Use a SCRAM user.",
                sasl.property);
    return sasl;
}

static SaslOptions derive_sasl(const Layers *layers)
{
    static const char *const mechanisms[] = {"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512",
                                             "OAUTHBEARER"};
    Property mechanism = find(layers, "sasl.mechanism");
    for (size_t i = 0; i < COUNT_OF(mechanisms); i++) {
        if (!is_among(mechanism.value, mechanisms[i]))
            continue;
        SaslOptions sasl = {0};
        if (check_refusals(layers, "sasl."))
            sasl = derive_login(layers, mechanism, is_among(mechanism.value, "OAUTHBEARER"));
        sasl.mechanism = mechanisms[i];
        return sasl;
    }
    const char *shown = mechanism.value ? mechanism.value : "GSSAPI";
    MISTAKE(layers,
            "%s: Rowcast cannot log in with %.*s%s. Set it to PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 "
            "or OAUTHBEARER, or use a client certificate with security.protocol=SSL.",
            mechanism.name, property_shown_length(shown), shown,
            mechanism.value ? "" : ", which is Java's default");
    return (SaslOptions){0};
}

static const KafkaSecurity *derive_kafka(const Layers *layers, Properties *ignored)
{
    Property protocol =
        choose(layers, "security.protocol", "PLAINTEXT|SSL|SASL_PLAINTEXT|SASL_SSL");
    KafkaSecurity *security = ARENA_NEW(layers->arena, KafkaSecurity, 1);
    security->uses_tls = is_among(protocol.value, "SSL|SASL_SSL");
    security->uses_sasl = is_among(protocol.value, "SASL_PLAINTEXT|SASL_SSL");
    if (security->uses_tls)
        security->tls = derive_tls(layers);
    if (security->uses_sasl)
        security->sasl = derive_sasl(layers);
    for (size_t i = 0; i < SECURITY_NAME_COUNT; i++) {
        Property found = find(layers, SECURITY_NAMES[i].name);
        bool is_idle =
            (!security->uses_tls && text_starts_with_any_case(SECURITY_NAMES[i].name, "ssl.")) ||
            (!security->uses_sasl && text_starts_with_any_case(SECURITY_NAMES[i].name, "sasl."));
        if (found.value && is_idle && !properties_find(ignored, found.name))
            properties_add(layers->arena, ignored,
                           (Property){found.name, "security.protocol does not use it", 0});
    }
    return security->uses_tls || security->uses_sasl ? security : NULL;
}

static bool are_alike(const Layers *a, const Layers *b)
{
    for (size_t i = 0; i < SECURITY_NAME_COUNT; i++) {
        const char *first = find_even_empty(a, SECURITY_NAMES[i].name).value;
        const char *second = find_even_empty(b, SECURITY_NAMES[i].name).value;
        if (first && second ? strcmp(first, second) != 0 : first != second)
            return false;
    }
    return true;
}

/* Where the worker has no settings of its own, the other clients start from the producer's. The
 * credentials of one cluster are never offered to another. */
static void derive_clients(const Layers *none, const Layers *producer, Options *options)
{
    Layers worker = beneath(*none, "");
    Layers base = find(&worker, "security.protocol").value ? worker : *producer;
    Layers consumer = beneath(beneath(base, "consumer."), "consumer.override.");
    Layers admin = beneath(beneath(base, "admin."), "admin.override.");
    const char *servers = options->kafka.bootstrap_servers;
    const char *signal_servers = options->signals.bootstrap_servers;
    bool is_elsewhere = signal_servers && (!servers || strcmp(servers, signal_servers) != 0);
    Layers signals = beneath(is_elsewhere ? *none : consumer, "signal.consumer.");

    KafkaClients *clients = &options->kafka.clients;
    Properties *ignored = &options->ignored;
    if (servers) {
        clients->producer = derive_kafka(producer, ignored);
        clients->consumer =
            are_alike(&consumer, producer) ? clients->producer : derive_kafka(&consumer, ignored);
        clients->admin =
            are_alike(&admin, producer) ? clients->producer : derive_kafka(&admin, ignored);
    }
    if (signals_come_by(&options->signals, CHANNEL_KAFKA))
        clients->signals = !is_elsewhere && are_alike(&signals, &consumer)
                               ? clients->consumer
                               : derive_kafka(&signals, ignored);
}

static void add_header(const Layers *layers, RegistrySecurity *security, const char *name,
                       Property value)
{
    if (!name || !value.value)
        return;
    if (!*name || strpbrk(name, ": \t\r\n") || strpbrk(value.value, "\r\n"))
        MISTAKE(layers, "%.*s: an HTTP header must be one line, and its name one word.",
                property_shown_length(value.name), value.name);
    properties_add(layers->arena, &security->headers, (Property){name, value.value, 0});
}

static void authorize(const Layers *layers, RegistrySecurity *security, const char *scheme,
                      Property credentials)
{
    security->property = credentials.name;
    if (credentials.value)
        credentials.value = arena_format(layers->arena, "%s %s", scheme, credentials.value);
    add_header(layers, security, "Authorization", credentials);
}

/* Java reads the converter's own sasl.* properties, which the producer's complete here. */
static Layers inheriting(Layers producer, const Layers *registry)
{
    return beneath(beneath(producer, registry->prefixes[0]), registry->prefixes[1]);
}

static void derive_basic(const Layers *layers, const Layers *producer, Property source,
                         RegistrySecurity *security)
{
    Property pair = find(layers, "basic.auth.user.info");
    if (is_among(source.value, "SASL_INHERIT")) {
        Layers inherited = inheriting(*producer, layers);
        SaslOptions sasl = derive_login(&inherited, source, false);
        if (!sasl.user || !sasl.password)
            return;
        pair = (Property){sasl.property,
                          arena_format(layers->arena, "%s:%s", sasl.user, sasl.password), 0};
    } else if (!(pair.value = require(layers, "basic.auth.user.info", source))) {
        return;
    }
    if (!strchr(pair.value, ':'))
        MISTAKE(layers, "%s must be USER:PASSWORD.", pair.name);
    const char *encoded = bytes_to_base64(layers->arena, bytes_of_text(pair.value));
    authorize(layers, security, "Basic", (Property){pair.name, encoded, 0});
}

static const OAuthOptions *derive_registry_oauth(const Layers *layers, Property source,
                                                 const TlsOptions *tls)
{
    OAuthOptions *oauth = new_oauth(layers, "bearer.auth.issuer.endpoint.url", source);
    if (asks_an_endpoint(oauth)) {
        oauth->client_id = require(layers, "bearer.auth.client.id", source);
        oauth->client_secret = require(layers, "bearer.auth.client.secret", source);
    }
    oauth->scope = find(layers, "bearer.auth.scope").value;
    oauth->tls = *tls;
    return oauth;
}

static void derive_bearer(const Layers *layers, const Layers *producer, Property source,
                          RegistrySecurity *security)
{
    Property cluster = find(layers, "bearer.auth.logical.cluster");
    Property pool = find(layers, "bearer.auth.identity.pool.id");
    check_refusals(layers, "bearer.");
    security->property = source.name;
    if (is_among(source.value, "STATIC_TOKEN")) {
        if (require(layers, "bearer.auth.token", source))
            authorize(layers, security, "Bearer", find(layers, "bearer.auth.token"));
    } else if (is_among(source.value, "OAUTHBEARER")) {
        security->oauth = derive_registry_oauth(layers, source, &security->tls);
    } else {
        Layers inherited = inheriting(*producer, layers);
        SaslOptions sasl = derive_login(&inherited, source, true);
        security->oauth = sasl.oauth;
        if (!cluster.value)
            cluster.value = properties_find(&sasl.extensions, "logicalCluster");
        if (!pool.value)
            pool.value = properties_find(&sasl.extensions, "identityPoolId");
    }
    add_header(layers, security, "target-sr-cluster", cluster);
    add_header(layers, security, "Confluent-Identity-Pool-Id", pool);
}

static void derive_headers(const Layers *layers, RegistrySecurity *security)
{
    static const char family[] = "request.header.";
    for (size_t i = 0; i < layers->given->count; i++) {
        const char *name = layers->given->items[i].name;
        const char *rest = strcasestr(name, family);
        if (rest && text_starts_with_any_case(name, layers->prefixes[0]) &&
            !properties_find(&security->headers, rest + strlen(family)))
            add_header(layers, security, rest + strlen(family), find(layers, rest));
    }
}

/* Credentials that come without their source are used, where Java would send none. */
static RegistrySecurity derive_registry(const Layers *none, const Layers *producer,
                                        const char *prefix)
{
    Layers layers =
        beneath(beneath(*none, prefix), arena_format(none->arena, "%sschema.registry.", prefix));
    RegistrySecurity security = {.tls = derive_tls(&layers)};
    Property basic = choose(&layers, "basic.auth.credentials.source", "URL|USER_INFO|SASL_INHERIT");
    Property bearer = choose(&layers, "bearer.auth.credentials.source",
                             "STATIC_TOKEN|OAUTHBEARER|SASL_OAUTHBEARER_INHERIT");
    if (!basic.value && !bearer.value) {
        basic.value = find(&layers, "basic.auth.user.info").value ? "USER_INFO" : NULL;
        bearer.value = find(&layers, "bearer.auth.token").value                 ? "STATIC_TOKEN"
                       : find(&layers, "bearer.auth.issuer.endpoint.url").value ? "OAUTHBEARER"
                                                                                : NULL;
    }
    bool has_basic = is_among(basic.value, "USER_INFO|SASL_INHERIT");
    if (has_basic && bearer.value)
        MISTAKE(&layers, "%sbasic.auth.* and %sbearer.auth.* cannot both be set. Remove one.",
                prefix, prefix);
    else if (has_basic)
        derive_basic(&layers, producer, basic, &security);
    else if (bearer.value)
        derive_bearer(&layers, producer, bearer, &security);
    derive_headers(&layers, &security);
    return security;
}

void security_options_derive(Arena *arena, Options *options, Error *error)
{
    Layers none = {.arena = arena, .error = error, .given = &options->security_properties};
    Layers producer = beneath(beneath(none, ""), "producer.");
    security_names_check(arena, none.given, &options->ignored, error);
    derive_clients(&none, &producer, options);
    if (options->key.registry.urls)
        options->key.registry.security = derive_registry(&none, &producer, "key.converter.");
    if (options->value.registry.urls)
        options->value.registry.security = derive_registry(&none, &producer, "value.converter.");
}
