#include "runtime/kafka_security.h"

#include "runtime/oauth.h"
#include "runtime/system.h"

#include <stdio.h>

/* Earlier ones repeat their nonce in SCRAM's last message, which Kafka 4 refuses. */
enum { FIRST_SOUND_SCRAM_VERSION = 0x020601ff };

static bool give_token(rd_kafka_t *client, const SaslOptions *sasl, Error *error)
{
    Arena arena = {.allocator = HEAP};
    size_t count = sasl->extensions.count;
    const char **pairs = ARENA_NEW(&arena, const char *, 2 * count);
    for (size_t i = 0; i < count; i++) {
        pairs[2 * i] = sasl->extensions.items[i].name;
        pairs[2 * i + 1] = sasl->extensions.items[i].value;
    }
    BearerToken token;
    char reason[512];
    /* The broker takes the principal from the token, and this name is not sent. */
    bool given = oauth_token(&arena, sasl->oauth, &token, error) &&
                 (!rd_kafka_oauthbearer_set_token(client, token.text, token.expiry, "rowcast",
                                                  pairs, 2 * count, reason, sizeof reason) ||
                  FAIL(error, ERROR_CONFIG, "%s: %s.", sasl->property, reason));
    arena_free(&arena);
    return given;
}

/* Runs in a thread of librdkafka's, since nobody polls a client while the run waits elsewhere. The
 * client's opaque pointer is its owner's, so the options' address comes as text. */
static void on_token_wanted(rd_kafka_t *client, const char *address, void *context)
{
    (void)context;
    void *sasl;
    Error error = {0};
    if (sscanf(address, "%p", &sasl) == 1 && !give_token(client, sasl, &error))
        rd_kafka_oauthbearer_set_token_failure(client, error.message);
}

bool kafka_security_configure(Arena *arena, const KafkaSecurity *security, rd_kafka_conf_t *conf,
                              Properties *settings, TlsFiles *files, Error *error)
{
    static const char *const protocols[2][2] = {{"plaintext", "ssl"},
                                                {"sasl_plaintext", "sasl_ssl"}};
    if (!tls_files_open(&security->tls, files, error))
        return false;
    const SaslOptions *sasl = &security->sasl;
    const Property own[] = {
        {"security.protocol", protocols[security->uses_sasl][security->uses_tls], 0},
        {"ssl.ca.location", files->authorities, 0},
        {"ssl.certificate.location", files->certificate, 0},
        {"ssl.key.location", files->key, 0},
        {"ssl.endpoint.identification.algorithm", security->tls.checks_name ? "https" : "none", 0},
        {"sasl.mechanism", sasl->mechanism, 0},
        {"sasl.username", sasl->user, 0},
        {"sasl.password", sasl->password, 0},
        {"sasl.oauthbearer.config",
         sasl->oauth ? arena_format(arena, "%p", (const void *)sasl) : NULL, 0},
    };
    for (size_t i = 0; i < COUNT_OF(own); i++)
        properties_add(arena, settings, own[i]);
    if (sasl->oauth) {
        rd_kafka_conf_enable_sasl_queue(conf, 1);
        rd_kafka_conf_set_oauthbearer_token_refresh_cb(conf, on_token_wanted);
    }
    return true;
}

bool kafka_security_log_in(rd_kafka_t *client, const KafkaSecurity *security, Error *error)
{
    return !security->sasl.oauth || give_token(client, &security->sasl, error);
}

static void explain_login(const SaslOptions *sasl, const char *reason, Error *error)
{
    error_set(error, ERROR_CONFIG, "Kafka refuses the login: %s. Check sasl.mechanism and %s.",
              reason, sasl->property);
    if (text_starts_with_any_case(sasl->mechanism, "SCRAM") &&
        rd_kafka_version() < FIRST_SOUND_SCRAM_VERSION)
        error_add(error, ERROR_CONFIG,
                  "Kafka 4 refuses even the right SCRAM password from librdkafka %s, which this "
                  "program has loaded. Install librdkafka 2.6.1 or later, or put its folder in "
                  "LD_LIBRARY_PATH.",
                  rd_kafka_version_str());
}

bool kafka_security_explain(const KafkaSecurity *security, rd_kafka_resp_err_t code,
                            const char *reason, Error *error)
{
    const TlsOptions *tls = &security->tls;
    /* A connection that is lost during a login is reported under the same code. */
    bool is_lost = strstr(reason, "Local: ") || strstr(reason, "Disconnected") ||
                   strstr(reason, "Failed to acquire");
    if (security->uses_tls && strstr(reason, "certificate verify failed"))
        error_set(error, ERROR_CONFIG,
                  "Cannot trust the Kafka broker %.*s its certificate has expired, has no "
                  "authority in %s, or does not name that host. Setting %s to nothing skips the "
                  "last check.",
                  (int)strcspn(reason, " "), reason, tls->authorities.property, tls->name_property);
    else if (security->uses_tls && strstr(reason, "alert") && tls_is_refusal(reason))
        error_set(error, ERROR_CONFIG,
                  "Kafka refuses this client's certificate, or asks for one: %s. Check %s.", reason,
                  tls->key.property);
    else if (security->uses_sasl && !is_lost &&
             (code == RD_KAFKA_RESP_ERR__AUTHENTICATION ||
              code == RD_KAFKA_RESP_ERR_UNSUPPORTED_SASL_MECHANISM))
        explain_login(&security->sasl, reason, error);
    else
        return false;
    return true;
}
