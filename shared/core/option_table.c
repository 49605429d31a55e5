#include "core/option_table.h"

/* clang-format off */
#define SHAPES .flags = OPTION_SHAPES
#define REQUIRED .flags = OPTION_REQUIRED
#define PG .flags = OPTION_ONLY_POSTGRESQL
#define MY .flags = OPTION_ONLY_MYSQL
#define PG_SHAPES .flags = OPTION_ONLY_POSTGRESQL | OPTION_SHAPES
#define MY_SHAPES .flags = OPTION_ONLY_MYSQL | OPTION_SHAPES
#define STORED(property, how, member) .name = (property), .kind = (how), .offset = offsetof(Options, member)

#define HEADING(title) {.name = (title), .kind = OPTION_HEADING}
#define TEXT(name, member, value, ...) {STORED(name, OPTION_TEXT, member), .default_value = (value), .help = __VA_ARGS__}
#define SECRET(name, member, ...) {STORED(name, OPTION_SECRET, member), .help = __VA_ARGS__}
#define BOOLEAN(name, member, value, ...) {STORED(name, OPTION_BOOLEAN, member), .default_value = (value), .choices = "false|true", .help = __VA_ARGS__}
#define INTEGER(name, member, value, low, high, ...) {STORED(name, OPTION_INTEGER, member), .default_value = (value), .least = (low), .most = (high), .help = __VA_ARGS__}
#define CHOICE(name, member, value, all, ...) {STORED(name, OPTION_CHOICE, member), .default_value = (value), .choices = (all), .help = __VA_ARGS__}
#define WORD(name, member, value, all, ...) {STORED(name, OPTION_WORD, member), .default_value = (value), .choices = (all), .help = __VA_ARGS__}
#define CHOICE_SET(name, member, value, all, ...) {STORED(name, OPTION_CHOICE_SET, member), .default_value = (value), .choices = (all), .help = __VA_ARGS__}
#define PATTERNS(name, member, ...) {STORED(name, OPTION_PATTERNS, member), .help = __VA_ARGS__}
#define FAMILY(name, member, text) {STORED(name, OPTION_FAMILY, member), .help = (text)}
#define IGNORED(property, ...) {.name = (property), .kind = OPTION_IGNORED, .help = __VA_ARGS__}
#define UNSUPPORTED(property, harmless, ...) {.name = (property), .kind = OPTION_UNSUPPORTED, .choices = (harmless), .help = __VA_ARGS__}

#define CONVERTER(side) \
    CHOICE(#side ".converter", side.encoding, NULL, \
           "io.confluent.connect.avro.AvroConverter|org.apache.kafka.connect.json.JsonConverter", \
           "The format of each " #side ".", SHAPES), \
    SECRET(#side ".converter.schema.registry.url", side.registry_url, \
           "Avro: the Schema Registry. It may hold a user and password. Without a converter it means Avro."), \
    BOOLEAN(#side ".converter.ignore.default.for.nullables", side.ignore_default_for_nullables, "true", \
            "Avro: keep a NULL in a column that has a default.", SHAPES, .debezium_default = "false"), \
    BOOLEAN(#side ".converter.replace.null.with.default", side.replace_null_with_default, "false", \
            "JSON: write a column's default in place of NULL.", SHAPES, .debezium_default = "true"), \
    BOOLEAN(#side ".converter.schemas.enable", side.schemas_enable, NULL, \
            "JSON: overrides `schemas.enable`.", SHAPES), \
    CHOICE(#side ".converter.decimal.format", side.decimal_format, "base64", "base64|numeric", \
           "JSON: how a precise decimal is written.", SHAPES), \
    UNSUPPORTED(#side ".converter.auto.register.schemas", "true", "using only schemas that are already registered"), \
    UNSUPPORTED(#side ".converter.use.latest.version", "false", "encoding with a subject's latest schema"), \
    UNSUPPORTED(#side ".converter." #side ".subject.name.strategy", \
                "io.confluent.kafka.serializers.subject.TopicNameStrategy", "other subject names"), \
    UNSUPPORTED(#side ".converter.basic.auth.*", "URL", "registry credentials outside the URL"), \
    UNSUPPORTED(#side ".converter.bearer.auth.*", NULL, "registry credentials outside the URL"), \
    UNSUPPORTED(#side ".converter.schema.registry.*", NULL, "registry credentials and TLS stores")

#define NO_WORKER "there is no Kafka Connect worker"
#define NO_QUEUE "records go straight to the destination, within producer.buffer.memory"
#define SAFE_PRODUCER "the producer is always idempotent, waits for all replicas and never gives up on a record"
#define NO_SNAPSHOT "it shapes a snapshot, and none is taken"
#define NO_HISTORY "rows are decoded from the log's own description of them"
#define KAFKA_SECURITY "TLS and SASL to Kafka"

const OptionSpec OPTION_SPECS[] = {
    HEADING("Connector"),
    TEXT("name", name, NULL, "The name that the position is stored under. The default is the topic prefix."),
    WORD("connector.class", connector_class, NULL, "io.debezium.connector.postgresql.PostgresConnector",
         "Optional: the program already says which database it reads.", PG),
    WORD("connector.class", connector_class, NULL,
         "io.debezium.connector.mysql.MySqlConnector|io.debezium.connector.mariadb.MariaDbConnector",
         "The connector that events are named after. The default is the server's own.", MY),
    TEXT("topic.prefix", topic_prefix, "rowcast", "Starts each topic's name. Only the plugin has the default.",
         .flags = OPTION_SHAPES | OPTION_REQUIRED),
    CHOICE("defaults", defaults, "rowcast", "rowcast|debezium",
           "`debezium` gives every property Debezium's default.", SHAPES),
    CHOICE("snapshot.mode", snapshot_mode, "initial", "initial|no_data|initial_only|always|when_needed|configuration_based",
           "Must be set to `no_data`: snapshots are not supported yet."),
    INTEGER("errors.max.retries", max_retries, "-1", -1, INT32_MAX,
            "Reconnects in a row before a lost database connection ends the run; -1 has no limit."),

    HEADING("Database"),
    TEXT("database.hostname", database.hostname, NULL, "A host, or from `/` a Unix socket: its folder for PostgreSQL, its path for MySQL.", REQUIRED),
    INTEGER("database.port", database.port, "5432", 1, 65535, "The server's port.", PG),
    INTEGER("database.port", database.port, "3306", 1, 65535, "The server's port.", MY),
    TEXT("database.user", database.user, NULL, "A user who may replicate.", REQUIRED),
    SECRET("database.password", database.password, "The user's password."),
    TEXT("database.dbname", database.dbname, NULL, "The database to capture.", .flags = OPTION_ONLY_POSTGRESQL | OPTION_REQUIRED),
    WORD("database.sslmode", database.sslmode, "prefer", "disable|allow|prefer|require|verify-ca|verify-full", "As in libpq.", PG),
    INTEGER("database.server.id", database.server_id, NULL, 1, UINT32_MAX,
            "Unique among the server's replicas and readers. The default is derived from `name`.", MY),
    CHOICE("database.ssl.mode", database.tls_mode, "preferred", "disabled|preferred|required|verify_ca|verify_identity",
           "As in the mysql client.", MY),
    TEXT("database.sslrootcert", database.sslrootcert, NULL, "A file of trusted certificates."),
    TEXT("database.sslcert", database.sslcert, NULL, "The client certificate's file."),
    TEXT("database.sslkey", database.sslkey, NULL, "The client key's file."),
    SECRET("database.sslpassword", database.sslpassword, "The client key's password.", PG),
    TEXT("slot.name", database.slot_name, "debezium", "The replication slot, which the first run creates.", PG),
    TEXT("publication.name", database.publication_name, "dbz_publication",
         "None is needed. If it exists and limits what is published, the first run is refused.", PG),
    CHOICE("publication.autocreate.mode", database.publication_mode, "all_tables", "all_tables|filtered|no_tables|disabled",
           "`filtered` disregards the publication; `disabled` and `no_tables` require it.", PG),
    INTEGER("status.update.interval.ms", database.status_interval_ms, "10000", 1, INT32_MAX,
            "The longest time between reports to the server. Its `wal_sender_timeout` shortens it.", PG),
    INTEGER("source.silence.timeout.ms", database.silence_timeout_ms, "60000", 2000, INT32_MAX,
            "A connection that is silent for this long counts as lost."),

    HEADING("Tables and columns"),
    PATTERNS("schema.include.list", schema_include, "Capture only these schemas.", PG_SHAPES),
    PATTERNS("schema.exclude.list", schema_exclude, "Capture all schemas but these.", PG_SHAPES),
    PATTERNS("database.include.list", schema_include, "Capture only these databases.", MY_SHAPES),
    PATTERNS("database.exclude.list", schema_exclude, "Capture all databases but these.", MY_SHAPES),
    PATTERNS("table.include.list", table_include, "Capture only these tables, as `schema.table` or `database.table`.", SHAPES),
    PATTERNS("table.exclude.list", table_exclude, "Capture all tables but these.", SHAPES),
    PATTERNS("column.include.list", column_include, "Keep only these columns in values, as the table's name and `.column`. Keys stay whole.", SHAPES),
    PATTERNS("column.exclude.list", column_exclude, "Keep all columns but these.", SHAPES),
    BOOLEAN("table.ignore.builtin", ignore_builtin_tables, "true",
            "Leave out the server's own schemas, and PostGIS's `spatial_ref_sys`.", SHAPES),

    HEADING("Records"),
    BOOLEAN("tombstones.on.delete", tombstones_on_delete, "true", "Follow each delete with a null value under its key.", SHAPES),
    CHOICE_SET("skipped.operations", skipped_operations, "none", "c|u|d|t",
               "A list of creates, updates, deletes and truncates to leave out, or `none`.", SHAPES, .debezium_default = "t"),
    BOOLEAN("extended.headers.enabled", extended_headers, "false",
            "Add the four `__debezium.context.*` headers.", SHAPES, .debezium_default = "true"),
    BOOLEAN("include.schema.changes", include_schema_changes, "true", "Send DDL to the topic that is named like the prefix.", MY_SHAPES),
    BOOLEAN("schema.history.internal.store.only.captured.tables.ddl", only_captured_tables_ddl, "false",
            "Send only the DDL of captured tables.", MY_SHAPES),
    BOOLEAN("schema.history.internal.store.only.captured.databases.ddl", only_captured_databases_ddl, "false",
            "Send only the DDL of captured databases.", MY_SHAPES),
    TEXT("topic.delimiter", topic_delimiter, ".", "Joins the prefix, the schema and the table.", SHAPES),
    CHOICE("schema.name.adjustment.mode", schema_name_mode, "auto", "auto|none|avro|avro_unicode",
           "`auto` escapes only what Avro forbids, and only with Avro.", SHAPES, .debezium_default = "none"),
    CHOICE("field.name.adjustment.mode", field_name_mode, "auto", "auto|none|avro|avro_unicode",
           "The same, for column names.", SHAPES, .debezium_default = "none"),
    CHOICE("event.processing.failure.handling.mode", processing_failure_mode, "fail", "fail|warn|skip",
           "For a change whose key or rows are not in the log: stop, or drop it with or without a warning.", SHAPES),

    HEADING("Types"),
    CHOICE("decimal.handling.mode", decimal_mode, "precise", "precise|double|string", "For decimals and money.", SHAPES),
    CHOICE("time.precision.mode", time_mode, "adaptive",
           "adaptive|adaptive_time_microseconds|connect|microseconds|nanoseconds|isostring",
           "For dates, and for times and timestamps without a zone.", PG_SHAPES),
    CHOICE("time.precision.mode", time_mode, "adaptive_time_microseconds",
           "adaptive|adaptive_time_microseconds|connect|microseconds|nanoseconds|isostring",
           "For DATE, TIME and DATETIME.", MY_SHAPES),
    BOOLEAN("enable.time.adjuster", adjust_years, "false", "Move the years below 100 to 1970 to 2069.", MY_SHAPES,
            .debezium_default = "true"),
    CHOICE("bigint.unsigned.handling.mode", unsigned_mode, "long", "long|precise",
           "`long` cannot carry values from 2^63.", MY_SHAPES),
    CHOICE("binary.handling.mode", binary_mode, "bytes", "bytes|base64|base64-url-safe|hex",
           "For binary and unknown types.", SHAPES),
    CHOICE("interval.handling.mode", interval_mode, "numeric", "numeric|string", "Microseconds, or ISO 8601 text.", PG_SHAPES),
    INTEGER("money.fraction.digits", money_fraction_digits, "2", 0, 18,
            "The scale of precise money. Amounts are rounded to it only if it is set.", PG_SHAPES),
    BOOLEAN("include.unknown.datatypes", include_unknown_types, "true",
            "Send a column of any other type as the bytes of its text form.", PG_SHAPES, .debezium_default = "false"),
    TEXT("unavailable.value.placeholder", placeholder_text, "__debezium_unavailable_value",
         "Stands for an unchanged large value that the log does not repeat. May be `hex:` and bytes.", SHAPES),
    CHOICE("event.converting.failure.handling.mode", converting_failure_mode, "fail", "fail|warn|skip",
           "For a value that its mode cannot carry: stop, or send NULL with or without a warning.", SHAPES,
           .debezium_default = "warn"),

    HEADING("Format"),
    CHOICE("format", format, NULL, "avro|json", "What `--format` sets. It overrides both converters.", SHAPES),
    BOOLEAN("schemas.enable", schemas_enable, NULL,
            "JSON: wrap keys and values as `{\"schema\", \"payload\"}`. On with JsonConverter, off with `format`.", SHAPES),
    CONVERTER(key),
    CONVERTER(value),

    HEADING("Destination"),
    TEXT("bootstrap.servers", kafka.bootstrap_servers, NULL, "Kafka's brokers, as a list of `host:port`."),
    INTEGER("kafka.start.timeout.ms", kafka.start_timeout_ms, "15000", 100, INT32_MAX,
            "How long a start waits for a broker. Once running, Rowcast waits without limit."),
    TEXT("position.topic", kafka.position_topic, "rowcast-offsets", "The compacted topic that holds positions."),
    INTEGER("offset.storage.replication.factor", kafka.position_replication_factor, "-1", -1, INT16_MAX,
            "For creating that topic; -1 is the broker's default."),
    TEXT("offset.storage.file.filename", position_file, NULL,
         "The position's file for `--output -`. The default is `rowcast/NAME.json` in the user's state folder."),
    INTEGER("offset.flush.interval.ms", position_interval_ms, "1000", 0, INT32_MAX, "The time between stores of the position."),
    BOOLEAN("topic.creation.enable", kafka.topic_creation_enable, "true", "Whether the rules below apply."),
    FAMILY("topic.creation.*", kafka.topic_creation,
           "As in Kafka Connect: `groups`, and for `default` and each group `partitions`, `replication.factor`, "
           "`include`, `exclude` and any topic setting. Without rules, the broker creates topics."),
    TEXT("producer.client.id", kafka.client_id, "rowcast", "`producer.override.` works for every producer property, and wins."),
    WORD("producer.compression.type", kafka.compression, "none", "none|gzip|snappy|lz4|zstd", "The compression of batches."),
    /* librdkafka spins while an overdue batch waits for the one before, so a full queue should drain within the linger. */
    INTEGER("producer.linger.ms", kafka.linger_ms, "25", 0, 900000, "How long a batch waits for more records."),
    INTEGER("producer.max.request.size", kafka.max_request_size, "1048576", 1000, 1000000000, "The largest record, in bytes."),
    INTEGER("producer.buffer.memory", kafka.buffer_memory, "4194304", 1024, INT32_MAX,
            "Bytes that may await acknowledgement. It is at least twice the largest record. Raise it for distant brokers."),

    IGNORED("plugin.name", "the plugin is always rowcast", PG),
    IGNORED("tasks.max", "a log has one reader"),
    IGNORED("max.batch.size", NO_QUEUE),
    IGNORED("max.queue.size", NO_QUEUE),
    IGNORED("max.queue.size.in.bytes", NO_QUEUE),
    IGNORED("poll.interval.ms", NO_QUEUE),
    IGNORED("schema.refresh.mode", "each row is read with the catalog of its own moment", PG),
    IGNORED("include.schema.changes", "PostgreSQL does not log DDL", PG),
    IGNORED("database.include.list", "a slot belongs to one database", PG),
    IGNORED("database.dbname", "the binlog holds all databases; see database.include.list", MY),
    IGNORED("schema.history.internal*", NO_HISTORY),
    IGNORED("database.history*", NO_HISTORY),
    IGNORED("inconsistent.schema.handling.mode", NO_HISTORY, MY),
    IGNORED("binlog.buffer.size", "every transaction is held until it commits", MY),
    IGNORED("connect.keep.alive*", "the server sends heartbeats; see source.silence.timeout.ms", MY),
    IGNORED("database.allowPublicKeyRetrieval", "the key is fetched whenever a login without TLS needs it", MY),
    IGNORED("database.tcpKeepAlive", "TCP keepalive is always on"),
    IGNORED("snapshot.*", NO_SNAPSHOT),
    IGNORED("incremental.snapshot.*", NO_SNAPSHOT),
    IGNORED("producer.acks", SAFE_PRODUCER),
    IGNORED("producer.enable.idempotence", SAFE_PRODUCER),
    IGNORED("producer.retries", SAFE_PRODUCER),
    IGNORED("producer.delivery.timeout.ms", SAFE_PRODUCER),
    IGNORED("producer.max.block.ms", SAFE_PRODUCER),
    IGNORED("producer.max.in.flight.requests.per.connection", SAFE_PRODUCER),
    IGNORED("producer.batch.size", "batches are as large as the topics allow"),
    IGNORED("errors.log.*", "errors are always logged"),
    IGNORED("offset.storage.topic", "Debezium's offsets are never written; see position.topic"),
    IGNORED("offset.storage.partitions", "the position topic has one partition"),
    IGNORED("offset.flush.timeout.ms", SAFE_PRODUCER),
    IGNORED("group.id", NO_WORKER),
    IGNORED("config.storage.*", NO_WORKER),
    IGNORED("status.storage.*", NO_WORKER),
    IGNORED("config.providers*", "${env:NAME} and ${file:PATH:KEY} always work"),
    IGNORED("connector.client.config.override.policy", NO_WORKER),
    IGNORED("plugin.path", NO_WORKER),
    IGNORED("plugin.discovery", NO_WORKER),
    IGNORED("listeners", NO_WORKER),
    IGNORED("rest.*", NO_WORKER),
    IGNORED("consumer.*", "there are no sink connectors"),
    IGNORED("internal.key.converter*", NO_WORKER),
    IGNORED("internal.value.converter*", NO_WORKER),

    UNSUPPORTED("transforms*", NULL, "transforms"),
    UNSUPPORTED("predicates*", NULL, "transforms"),
    UNSUPPORTED("converters", NULL, "custom type converters"),
    UNSUPPORTED("header.converter", "org.apache.kafka.connect.storage.SimpleHeaderConverter", "other header formats"),
    UNSUPPORTED("message.key.columns", NULL, "custom keys"),
    UNSUPPORTED("message.prefix.*", NULL, "logical decoding messages", PG),
    UNSUPPORTED("column.mask.*", NULL, "column masks"),
    UNSUPPORTED("column.truncate.*", NULL, "column truncation"),
    UNSUPPORTED("column.propagate.source.type", NULL, "source types in schemas"),
    UNSUPPORTED("datatype.propagate.source.type", NULL, "source types in schemas"),
    UNSUPPORTED("include.schema.comments", "false", "comments in schemas"),
    UNSUPPORTED("hstore.handling.mode", NULL, "hstore as JSON or a map", PG),
    UNSUPPORTED("skip.messages.without.change", "false", "dropping updates that change nothing"),
    UNSUPPORTED("provide.transaction.metadata", "false", "transaction metadata"),
    UNSUPPORTED("heartbeat.*", "0", "heartbeat records (the slot advances without them)"),
    UNSUPPORTED("topic.heartbeat.*", NULL, "heartbeat records (the slot advances without them)"),
    UNSUPPORTED("topic.transaction", "transaction", "transaction metadata"),
    UNSUPPORTED("topic.naming.strategy", "io.debezium.schema.SchemaTopicNamingStrategy", "other topic names", PG),
    UNSUPPORTED("topic.naming.strategy", "io.debezium.schema.DefaultTopicNamingStrategy", "other topic names", MY),
    UNSUPPORTED("include.query", "false", "the statement in source.query", MY),
    UNSUPPORTED("gtid.source.*", NULL, "choosing changes by their origin", MY),
    UNSUPPORTED("database.connectionTimeZone", "UTC", "a time zone for the connection (TIMESTAMP is always sent in UTC)", MY),
    UNSUPPORTED("event.deserialization.failure.handling.mode", "fail", "passing over events that cannot be read", MY),
    UNSUPPORTED("database.ssl.*", NULL, "Java's key stores (use database.sslrootcert, database.sslcert and database.sslkey)", MY),
    UNSUPPORTED("signal.*", NULL, "signals"),
    UNSUPPORTED("publish.via.partition.root", "false", "one topic for all partitions", PG),
    UNSUPPORTED("replica.identity.autoset.values", NULL, "setting replica identities", PG),
    UNSUPPORTED("xmin.fetch.interval.ms", "0", "source.xmin", PG),
    UNSUPPORTED("slot.drop.on.stop", "false", "dropping the slot", PG),
    UNSUPPORTED("slot.failover", "false", "failover slots", PG),
    UNSUPPORTED("database.initial.statements", NULL, "statements at connection"),
    UNSUPPORTED("errors.tolerance", "none", "a dead-letter topic"),
    UNSUPPORTED("errors.deadletterqueue.*", NULL, "a dead-letter topic"),
    UNSUPPORTED("exactly.once.support", "requested", "exactly-once delivery"),
    UNSUPPORTED("exactly.once.source.support", "disabled", "exactly-once delivery"),
    UNSUPPORTED("security.protocol", "PLAINTEXT", KAFKA_SECURITY),
    UNSUPPORTED("ssl.*", NULL, KAFKA_SECURITY),
    UNSUPPORTED("sasl.*", NULL, KAFKA_SECURITY),
    UNSUPPORTED("producer.security.protocol", "PLAINTEXT", KAFKA_SECURITY),
    UNSUPPORTED("producer.ssl.*", NULL, KAFKA_SECURITY),
    UNSUPPORTED("producer.sasl.*", NULL, KAFKA_SECURITY),
};

const OptionAlias OPTION_ALIASES[] = {
    {"database.server.name", NULL, "topic.prefix", NULL, 0},
    {"schema.whitelist", NULL, "schema.include.list", NULL, 0},
    {"schema.blacklist", NULL, "schema.exclude.list", NULL, 0},
    {"database.whitelist", NULL, "database.include.list", NULL, 0},
    {"database.blacklist", NULL, "database.exclude.list", NULL, OPTION_ONLY_MYSQL},
    {"database.history.store.only.captured.tables.ddl", NULL, "schema.history.internal.store.only.captured.tables.ddl", NULL, 0},
    {"database.ssl.mode", "disable", "database.ssl.mode", "disabled", OPTION_ONLY_MYSQL},
    {"database.ssl.mode", "trust", "database.ssl.mode", "required", OPTION_ONLY_MYSQL},
    {"database.ssl.mode", "verify-ca", "database.ssl.mode", "verify_ca", OPTION_ONLY_MYSQL},
    {"database.ssl.mode", "verify-full", "database.ssl.mode", "verify_identity", OPTION_ONLY_MYSQL},
    {"table.whitelist", NULL, "table.include.list", NULL, 0},
    {"table.blacklist", NULL, "table.exclude.list", NULL, 0},
    {"column.whitelist", NULL, "column.include.list", NULL, 0},
    {"column.blacklist", NULL, "column.exclude.list", NULL, 0},
    {"toasted.value.placeholder", NULL, "unavailable.value.placeholder", NULL, 0},
    {"sanitize.field.names", "true", "field.name.adjustment.mode", "avro", 0},
    {"sanitize.field.names", "false", "field.name.adjustment.mode", "none", 0},
    {"snapshot.mode", "never", "snapshot.mode", "no_data", OPTION_ONLY_POSTGRESQL},
    {"snapshot.mode", "schema_only", "snapshot.mode", "no_data", 0},
    {"snapshot.mode", "exported", "snapshot.mode", "initial", 0},
};
/* clang-format on */

const size_t OPTION_SPEC_COUNT = COUNT_OF(OPTION_SPECS);
const size_t OPTION_ALIAS_COUNT = COUNT_OF(OPTION_ALIASES);
