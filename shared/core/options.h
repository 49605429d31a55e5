/* A config, understood. option_table.c declares the property behind each member. */
#pragma once

#include "core/pattern.h"
#include "core/properties.h"

/* The values of each choice are in the order of its declaration. */
typedef enum Encoding { ENCODING_AVRO, ENCODING_JSON } Encoding;
typedef enum Defaults { DEFAULTS_ROWCAST, DEFAULTS_DEBEZIUM } Defaults;
typedef enum DecimalFormat { DECIMAL_AS_BASE64, DECIMAL_AS_NUMBER } DecimalFormat;
typedef enum DecimalMode { DECIMAL_PRECISE, DECIMAL_DOUBLE, DECIMAL_STRING } DecimalMode;
typedef enum BinaryMode {
    BINARY_BYTES,
    BINARY_BASE64,
    BINARY_BASE64_URL_SAFE,
    BINARY_HEX
} BinaryMode;
typedef enum UnsignedMode { UNSIGNED_LONG, UNSIGNED_PRECISE } UnsignedMode;
typedef enum TlsMode {
    TLS_DISABLED,
    TLS_PREFERRED,
    TLS_REQUIRED,
    TLS_VERIFY_CA,
    TLS_VERIFY_IDENTITY
} TlsMode;
typedef enum IntervalMode { INTERVAL_NUMERIC, INTERVAL_STRING } IntervalMode;
typedef enum FailureMode { FAILURE_FAIL, FAILURE_WARN, FAILURE_SKIP } FailureMode;
typedef enum NameMode { NAMES_AUTO, NAMES_NONE, NAMES_AVRO, NAMES_AVRO_UNICODE } NameMode;
typedef enum PublicationMode {
    PUBLICATION_ALL_TABLES,
    PUBLICATION_FILTERED,
    PUBLICATION_NO_TABLES,
    PUBLICATION_DISABLED
} PublicationMode;
typedef enum TimeMode {
    TIME_ADAPTIVE,
    TIME_ADAPTIVE_TIME_MICROSECONDS,
    TIME_CONNECT,
    TIME_MICROSECONDS,
    TIME_NANOSECONDS,
    TIME_ISOSTRING,
} TimeMode;
typedef enum SnapshotMode {
    SNAPSHOT_INITIAL,
    SNAPSHOT_NO_DATA,
    SNAPSHOT_INITIAL_ONLY,
    SNAPSHOT_ALWAYS,
    SNAPSHOT_WHEN_NEEDED,
    SNAPSHOT_CONFIGURATION_BASED,
} SnapshotMode;
typedef enum Operation {
    OPERATION_CREATE,
    OPERATION_UPDATE,
    OPERATION_DELETE,
    OPERATION_TRUNCATE,
} Operation;

typedef struct ConverterOptions {
    Encoding encoding;
    bool schemas_enable;
    DecimalFormat decimal_format;
    bool replace_null_with_default;
    bool ignore_default_for_nullables;
    const char *registry_url;

    /* Derived from the members above and `format`. */
    bool encoding_is_stated;
    bool null_becomes_default;
    bool null_handling_is_stated;
} ConverterOptions;

typedef struct DatabaseOptions {
    const char *hostname;
    int64_t port;
    const char *user;
    const char *password;
    const char *dbname;
    const char *sslmode;
    const char *sslrootcert;
    const char *sslcert;
    const char *sslkey;
    const char *sslpassword;
    const char *slot_name;
    const char *publication_name;
    PublicationMode publication_mode;
    int64_t status_interval_ms;
    int64_t silence_timeout_ms;
    int64_t server_id;
    TlsMode tls_mode;
} DatabaseOptions;

typedef struct KafkaOptions {
    const char *bootstrap_servers;
    const char *position_topic;
    int64_t position_replication_factor;
    int64_t start_timeout_ms;
    const char *client_id;
    const char *compression;
    int64_t linger_ms;
    int64_t max_request_size;
    int64_t buffer_memory;
    bool topic_creation_enable;
    Properties topic_creation;
} KafkaOptions;

typedef struct Options {
    const char *name;
    const char *connector_class;
    Defaults defaults;
    Encoding format;
    bool schemas_enable;
    ConverterOptions key;
    ConverterOptions value;

    const char *topic_prefix;
    const char *topic_delimiter;
    NameMode schema_name_mode;
    NameMode field_name_mode;

    PatternList schema_include;
    PatternList schema_exclude;
    PatternList table_include;
    PatternList table_exclude;
    PatternList column_include;
    PatternList column_exclude;
    bool ignore_builtin_tables;

    bool tombstones_on_delete;
    unsigned skipped_operations; /* a bit for each Operation */
    bool extended_headers;
    bool include_schema_changes;
    bool only_captured_tables_ddl;
    bool only_captured_databases_ddl;

    DecimalMode decimal_mode;
    TimeMode time_mode;
    BinaryMode binary_mode;
    IntervalMode interval_mode;
    UnsignedMode unsigned_mode;
    bool adjust_years;
    int64_t money_fraction_digits;
    bool include_unknown_types;
    const char *placeholder_text;
    Bytes placeholder; /* derived from the text, which may be hex */
    FailureMode converting_failure_mode;
    FailureMode processing_failure_mode;

    SnapshotMode snapshot_mode;
    int64_t max_retries;
    int64_t position_interval_ms;
    const char *position_file;
    DatabaseOptions database;
    KafkaOptions kafka;

    Properties shaping;     /* those given that shape the output, under their current names */
    Properties ignored;     /* those given that have no meaning here, each with the reason */
    const Property **given; /* for each declared option, the property that set it */
} Options;

typedef enum OptionScope { SCOPE_PLUGIN, SCOPE_POSTGRESQL, SCOPE_MYSQL } OptionScope;

/* Adds a line to `error` for each mistake, and gives the members at fault their defaults, so that
 * further checks can join the same report. Everything lives as long as `arena`. */
void options_parse(Arena *arena, const Properties *properties, OptionScope scope, Options *options,
                   Error *error);

/* Whether the user set the option behind `member`, a pointer into `options`. */
bool options_is_given(const Options *options, const void *member);

static inline bool options_skip(const Options *options, Operation operation)
{
    return (options->skipped_operations >> operation & 1) != 0;
}
