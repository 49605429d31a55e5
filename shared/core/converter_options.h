/* The settings of one converter. option_table_converter.h declares them. */
#pragma once

#include "core/pattern.h"
#include "core/security_options.h"

#include <stdbool.h>
#include <stdint.h>

typedef enum Encoding { ENCODING_AVRO, ENCODING_JSON, ENCODING_STRING } Encoding;
typedef enum HeaderEncoding { HEADERS_SIMPLE, HEADERS_JSON, HEADERS_STRING } HeaderEncoding;
typedef enum DecimalFormat { DECIMAL_AS_BASE64, DECIMAL_AS_NUMBER } DecimalFormat;
typedef enum SubjectNaming {
    SUBJECT_OF_TOPIC,
    SUBJECT_OF_RECORD,
    SUBJECT_OF_TOPIC_AND_RECORD,
    SUBJECT_ASSOCIATED, /* as a fallback: none */
} SubjectNaming;

typedef struct AvroSchemaStyle {
    bool with_connect_properties;
    bool with_field_docs;
    bool scrubs_names;
} AvroSchemaStyle;

typedef struct RegistryOptions {
    const char *urls;
    const char *proxy_host;
    int64_t proxy_port;
    int64_t connect_timeout_ms;
    int64_t read_timeout_ms;
    int64_t max_retries; /* -1 has no limit */
    int64_t first_wait_ms;
    int64_t longest_wait_ms;
    RegistrySecurity security;

    SubjectNaming naming;
    SubjectNaming fallback_naming;
    const char *cluster_id;

    /* The first of these three that is set decides. With none, the schema is looked up. */
    bool registers;
    int64_t schema_id; /* -1 if none */
    bool uses_latest;
    bool normalizes;

    PatternList new_id_topics; /* of the key alone */
} RegistryOptions;

typedef struct HeaderOptions {
    HeaderEncoding encoding;
    bool schemas_enable;
    DecimalFormat decimal_format;
    bool replace_null_with_default;
} HeaderOptions;

typedef struct ConverterOptions {
    Encoding encoding;
    bool schemas_enable;
    DecimalFormat decimal_format;
    bool replace_null_with_default;
    bool ignore_default_for_nullables;
    AvroSchemaStyle schema_style;
    RegistryOptions registry;
    HeaderOptions headers; /* of the key alone: a header is a key, or plain text */

    /* Derived from the members above and `format`. */
    bool encoding_is_stated;
    bool null_becomes_default;
    bool null_handling_is_stated;
} ConverterOptions;
