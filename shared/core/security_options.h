/* TLS and logins to Kafka and the registry, from the properties that Java's clients take. */
#pragma once

#include "core/properties.h"

/* Certificates or a key, in a file or in the config itself. With neither, there are none. */
typedef struct TlsSource {
    const char *property; /* that gives them, for messages */
    const char *path;
    const char *text;
    const char *password_property;
    const char *passwords[2]; /* either may open it */
} TlsSource;

typedef struct TlsOptions {
    TlsSource authorities;
    TlsSource key;
    TlsSource certificate;     /* without one, it is beside the key */
    const char *name_property; /* turns the next member off */
    bool checks_name;
} TlsOptions;

typedef struct OAuthOptions {
    const char *property; /* that holds the URL */
    const char *url;      /* of the token endpoint, or of a file with a token */
    const char *client_id;
    const char *client_secret;
    const char *scope;
    bool escapes_credentials;
    int64_t connect_timeout_ms;
    int64_t read_timeout_ms;
    TlsOptions tls;
} OAuthOptions;

typedef struct SaslOptions {
    const char *property; /* that holds the credentials */
    const char *mechanism;
    const char *user;
    const char *password;
    const OAuthOptions *oauth;
    Properties extensions;
} SaslOptions;

typedef struct KafkaSecurity {
    bool uses_tls;
    bool uses_sasl;
    TlsOptions tls;
    SaslOptions sasl;
} KafkaSecurity;

/* Of each of Connect's clients. NULL is plain text, and those with equal settings share them. */
typedef struct KafkaClients {
    const KafkaSecurity *producer;
    const KafkaSecurity *consumer;
    const KafkaSecurity *admin;
    const KafkaSecurity *signals;
} KafkaClients;

typedef struct RegistrySecurity {
    TlsOptions tls;
    const char *property; /* that holds the credentials; NULL for the URL */
    const OAuthOptions *oauth;
    Properties headers;
} RegistrySecurity;

struct Options;

/* Fills those in from `security_properties`, and adds a line to `error` for each mistake. */
void security_options_derive(Arena *arena, struct Options *options, Error *error);
