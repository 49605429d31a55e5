/* A config, understood. option_table.c declares the property behind each member. */
#pragma once

#include "core/bare_bytes.h"
#include "core/converter_options.h"
#include "core/request_options.h"
#include "core/rules.h"
#include "core/transform_options.h"
#include "core/type_converters.h"

/* The values of each choice are in the order of its declaration. */
typedef enum Defaults { DEFAULTS_ROWCAST, DEFAULTS_DEBEZIUM } Defaults;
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
typedef enum HstoreMode { HSTORE_JSON, HSTORE_MAP } HstoreMode;
typedef enum Tolerance { TOLERANCE_NONE, TOLERANCE_ALL } Tolerance;
typedef enum GuardrailAction { GUARDRAIL_WARN, GUARDRAIL_FAIL } GuardrailAction;
typedef enum FlushMode { FLUSH_CONNECTOR, FLUSH_CONNECTOR_AND_DRIVER, FLUSH_MANUAL } FlushMode;
typedef enum OriginFilter { ORIGIN_ANY, ORIGIN_NONE } OriginFilter;
typedef enum TopicNaming {
    TOPICS_PLAIN,
    TOPICS_UNICODE,
    TOPICS_REGEX,
    TOPICS_PLAIN_WITHOUT_SCHEMA,
    TOPICS_UNICODE_WITHOUT_SCHEMA,
    TOPICS_REGEX_WITHOUT_SCHEMA,
} TopicNaming;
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
    TIME_STRUCTURED,
} TimeMode;
typedef enum SnapshotMode {
    SNAPSHOT_INITIAL,
    SNAPSHOT_NO_DATA,
    SNAPSHOT_INITIAL_ONLY,
    SNAPSHOT_ALWAYS,
    SNAPSHOT_WHEN_NEEDED,
    SNAPSHOT_CONFIGURATION_BASED,
    SNAPSHOT_NEVER,
} SnapshotMode;
typedef enum Operation {
    OPERATION_CREATE,
    OPERATION_UPDATE,
    OPERATION_DELETE,
    OPERATION_TRUNCATE,
    OPERATION_READ,
} Operation;

typedef enum TruncateHandling { TRUNCATES_INCLUDED, TRUNCATES_SKIPPED } TruncateHandling;

/* Those that want a standby come last. */
typedef enum ServerType {
    SERVER_ANY,
    SERVER_PRIMARY,
    SERVER_MASTER,
    SERVER_PREFER_PRIMARY,
    SERVER_SECONDARY,
    SERVER_SLAVE,
    SERVER_PREFER_SECONDARY,
    SERVER_PREFER_SLAVE,
} ServerType;

typedef struct DatabaseOptions {
    const char *hostname;
    int64_t port;
    ServerType server_type;
    const char *user;
    const char *password;
    const char *dbname;
    const char *sslmode;
    const char *sslrootcert;
    const char *sslcert;
    const char *sslkey;
    const char *sslpassword;
    const char *truststore; /* these two take the place of the three files */
    const char *truststore_password;
    const char *keystore;
    const char *keystore_password;
    const char *slot_name;
    const char *publication_name;
    PublicationMode publication_mode;
    const char *identities_text;
    TableRules identities;
    bool drop_slot_on_stop;
    bool failover_slot;
    FlushMode flush_mode;
    const char *initial_statements;
    int64_t connect_timeout_ms;
    int64_t query_timeout_ms;
    int64_t status_interval_ms;
    int64_t silence_timeout_ms;
    int64_t server_id;
    TlsMode tls_mode;
    bool uses_tls; /* these three are JDBC's, and can only raise `tls_mode` */
    bool requires_tls;
    bool verifies_certificate;
    const char *application_name;
    /* No property: a command that reads beside a run, and must leave nothing on the server. */
    bool only_looks;
    /* No property either: the config's slot, where `slot_name` has become that of a copy. */
    const char *original_slot;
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
    bool exactly_once;        /* the connector's property */
    bool worker_exactly_once; /* the worker's */
    const char *transactional_id;
    int64_t transaction_timeout_ms;
    bool topic_creation_enable;
    Properties topic_creation;
    KafkaClients clients;
} KafkaOptions;

/* Kafka Connect's own topics. Each may be NULL. */
typedef struct ConnectOptions {
    const char *offsets_topic;
    const char *own_offsets_topic;
    const char *status_topic;
} ConnectOptions;

typedef enum TableOrder {
    TABLES_AS_LISTED,
    TABLES_SMALLEST_FIRST,
    TABLES_LARGEST_FIRST
} TableOrder;

typedef enum LockingMode {
    LOCKING_MINIMAL,
    LOCKING_NONE,
    LOCKING_GLOBAL_ONLY,
} LockingMode;

typedef struct SnapshotOptions {
    SnapshotMode mode;
    LockingMode locking;
    PatternList tables;
    const char *overridden_tables;
    Properties statements; /* by table */
    int64_t threads;
    int64_t lock_timeout_ms;
    int64_t delay_ms;
    TableOrder order;

    /* `configuration_based` reads these from the config, and any other mode sets them. */
    bool reads_rows;
    bool streams;
    bool heals_gaps;
} SnapshotOptions;

typedef struct TopicOptions {
    TopicNaming naming;
    const char *delimiter;
    const char *transaction;
    const char *heartbeat_prefix;
    const char *transaction_name; /* derived, unless it is given */
    const char *heartbeat_name;
    PatternList regex;
    const char *replacement;
    bool adds_key_field; /* false unless the naming is by `regex` */
    const char *key_field;
    PatternList key_regex;
    const char *key_replacement;
} TopicOptions;

typedef struct Options {
    const char *name;
    const char *connector_class;
    Defaults defaults;
    Encoding format;
    bool schemas_enable;
    ConverterOptions key;
    ConverterOptions value;
    BytesHandling key_bytes;
    BytesHandling value_bytes;

    const char *topic_prefix;
    TopicOptions topics;
    NameMode schema_name_mode;
    NameMode field_name_mode;

    PatternList schema_include;
    PatternList schema_exclude;
    PatternList table_include;
    PatternList table_exclude;
    PatternList column_include;
    PatternList column_exclude;
    PatternList message_include;
    PatternList message_exclude;
    bool ignore_builtin_tables;
    bool via_partition_root;
    bool gtids_filter_rows;
    bool resumes_by_file;
    OriginFilter origin_filter;
    PatternList gtid_include;
    PatternList gtid_exclude;
    int64_t table_count_max;
    GuardrailAction guardrail_action;

    const char *keys_text;
    TableRules keys;
    Properties mask_properties;
    MaskRules masks;
    PatternList propagated_columns;
    PatternList propagated_types;
    TransformChain transforms;

    unsigned skipped_operations; /* a bit for each Operation */
    bool tombstones_on_delete;
    TruncateHandling truncate_handling;
    bool skip_unchanged;
    bool transaction_metadata;
    int64_t heartbeat_interval_ms;
    const char *heartbeat_query;
    int64_t xmin_interval_ms;
    bool extended_headers;
    bool include_query;
    bool include_rewritten_rows;
    bool include_schema_changes;
    bool only_captured_tables_ddl;
    bool only_captured_databases_ddl;

    DecimalMode decimal_mode;
    TimeMode time_mode;
    BinaryMode binary_mode;
    IntervalMode interval_mode;
    HstoreMode hstore_mode;
    UnsignedMode unsigned_mode;
    bool adjust_years;
    bool include_comments;
    bool include_unknown_types;
    const char *converter_names;
    TypeConverters converters;
    int64_t money_fraction_digits;
    PatternList text_form_columns;
    const char *placeholder_text;
    Bytes placeholder; /* derived from the text, which may be hex */
    FailureMode converting_failure_mode;
    FailureMode processing_failure_mode;
    FailureMode damage_mode;
    Tolerance tolerance;
    const char *dead_letter_topic; /* NULL unless `tolerance` lets it be used */

    SnapshotOptions snapshot;
    SignalOptions signals;
    NotificationOptions notifications;
    const char *post_processors;
    ReselectOptions reselect;
    int64_t max_retries;
    int64_t retry_wait_ms;
    int64_t position_interval_ms;
    const char *position_file;
    const char *output; /* the flag: a folder, "-", or NULL for Kafka */
    int64_t file_size_max;
    int64_t file_age_ms;
    DatabaseOptions database;
    KafkaOptions kafka;
    Properties security_properties;
    ConnectOptions connect;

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

/* Takes a property out of `shaping`, as if the user had not given it. */
Properties options_shaping_without(Arena *arena, const Options *options, const char *name);

static inline bool options_may_hide_columns(const Options *options)
{
    return options->masks.count + options->column_include.count + options->column_exclude.count +
               options->transforms.count >
           0;
}

static inline bool options_skip(const Options *options, Operation operation)
{
    return (options->skipped_operations >> operation & 1) != 0;
}
