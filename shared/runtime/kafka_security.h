/* TLS and SASL for one of librdkafka's clients. */
#pragma once

#include "runtime/tls_files.h"

#include <librdkafka/rdkafka.h>

/* Adds to `conf` and `settings`. The caller closes `files` once the client exists, and for OAuth
 * enables its background callbacks. */
bool kafka_security_configure(Arena *arena, const KafkaSecurity *security, rd_kafka_conf_t *conf,
                              Properties *settings, TlsFiles *files, Error *error);

/* Fetches the first token now, so that a failure is told. librdkafka would only keep trying. */
bool kafka_security_log_in(rd_kafka_t *client, const KafkaSecurity *security, Error *error);

/* Whether a failure that librdkafka reports is one that only other settings cure. If so, `error`
 * names them. */
bool kafka_security_explain(const KafkaSecurity *security, rd_kafka_resp_err_t code,
                            const char *reason, Error *error);
