/* The converters' rows of option_table.c, in its macros. */
#pragma once

/* clang-format off */
#define JSON_CONVERTER "org.apache.kafka.connect.json.JsonConverter"
#define STRING_CONVERTER "org.apache.kafka.connect.storage.StringConverter"
#define SUBJECT_STRATEGY(kind) "io.confluent.kafka.serializers.subject." kind "NameStrategy"

#define ONLY_FOR_READING "it applies only to reading records"
#define NO_SCHEMA_CACHE "an id is asked for once, and kept until the schema changes or the run ends"
#define NO_UNIONS "Debezium's schemas have no Avro enums, and no unions but those with null"
#define NO_JAVA_OBJECTS "no Java objects are serialized"
#define NO_RULES "the rules of data contracts are not run"
#define RULES_NEED_JAVA "data contracts need Confluent's Java client. Remove the property"
#define ALWAYS_STRICT "a fetched schema must always have the encoding and meaning of Rowcast's own"
#define ONE_HTTP_CLIENT "the registry is asked seldom, and always in the same way"

/* Of JsonConverter and StringConverter, which also serve for headers. */
#define KAFKA_CONVERTER(prefix, member) \
    BOOLEAN(prefix "replace.null.with.default", member.replace_null_with_default, "false", \
            "JSON: write a column's default in place of NULL.", SHAPES, .debezium_default = "true"), \
    CHOICE(prefix "decimal.format", member.decimal_format, "base64", "base64|numeric", \
           "JSON: how a precise decimal is written.", SHAPES), \
    IGNORED(prefix "schema.content", ONLY_FOR_READING), \
    IGNORED(prefix "schemas.cache.*", "each schema is converted once"), \
    IGNORED(prefix "converter.type", "the property's prefix says what is converted"), \
    REFUSED(prefix "converter.encoding", "UTF-8|UTF8", "another character set could not hold all text. Remove the property")

#define AVRO_DATA(prefix, side) \
    BOOLEAN(prefix "ignore.default.for.nullables", side.ignore_default_for_nullables, "true", \
            "Avro: keep a NULL in a column that has a default.", SHAPES, .debezium_default = "false"), \
    BOOLEAN(prefix "connect.meta.data", side.schema_style.with_connect_properties, "true", \
            "Avro: put the `connect.*` properties in schemas.", SHAPES), \
    BOOLEAN(prefix "discard.type.doc.default", side.schema_style.with_field_docs, "false", \
            "Avro: repeat the description of a field's type as the field's `doc`.", SHAPES), \
    BOOLEAN(prefix "scrub.invalid.names", side.schema_style.scrubs_names, "false", \
            "Avro: replace what Avro forbids in names as AvroConverter does, and not as the adjustment mode `auto` does.", SHAPES), \
    IGNORED(prefix "enhanced.avro.schema.support", NO_UNIONS), \
    IGNORED(prefix "generalized.sum.type.support", NO_UNIONS), \
    IGNORED(prefix "flatten.singleton.unions", NO_UNIONS), \
    IGNORED(prefix "allow.optional.map.keys", "Debezium's maps have no optional keys"), \
    IGNORED(prefix "schema.backup.enabled", "it applies only to restoring a backup of topics"), \
    IGNORED(prefix "schema.reflection", NO_JAVA_OBJECTS), \
    IGNORED(prefix "avro.*", NO_JAVA_OBJECTS), \
    IGNORED(prefix "specific.avro.*", ONLY_FOR_READING)

#define REGISTRY_CLIENT(prefix, side) \
    SECRET(prefix "schema.registry.url", side.registry.urls, \
           "Avro: the Schema Registry, as a list of URLs. They may hold a user and password. Without a converter it means Avro."), \
    INTEGER(prefix "max.retries", side.registry.max_retries, "-1", -1, INT32_MAX, \
            "How often each URL is tried again before the run stops; -1 has no limit."), \
    INTEGER(prefix "retries.wait.ms", side.registry.first_wait_ms, "100", 0, INT32_MAX, "The first pause. Each next one is twice as long."), \
    INTEGER(prefix "retries.max.wait.ms", side.registry.longest_wait_ms, "5000", 0, INT32_MAX, "The longest pause."), \
    INTEGER(prefix "http.connect.timeout.ms", side.registry.connect_timeout_ms, "10000", 0, INT32_MAX, \
            "The longest wait for a connection to the registry; 0 is five minutes."), \
    INTEGER(prefix "http.read.timeout.ms", side.registry.read_timeout_ms, "60000", 0, INT32_MAX, \
            "The longest time that a request may take; 0 has no limit."), \
    TEXT(prefix "proxy.host", side.registry.proxy_host, NULL, "An HTTP proxy for the registry."), \
    INTEGER(prefix "proxy.port", side.registry.proxy_port, "-1", -1, 65535, "Its port. Without one, the proxy is not used."), \
    IGNORED(prefix "schema.registry.url.randomize", ONE_HTTP_CLIENT), \
    IGNORED(prefix "url.randomize", ONE_HTTP_CLIENT), \
    IGNORED(prefix "use.apache.http.client", ONE_HTTP_CLIENT), \
    IGNORED(prefix "max.schemas.per.subject", NO_SCHEMA_CACHE), \
    IGNORED(prefix "latest.cache.*", NO_SCHEMA_CACHE), \
    IGNORED(prefix "missing.*", NO_SCHEMA_CACHE), \
    SECURITY(prefix "basic.auth.*", "[The registry's user and password](security.md#the-schema-registry)."), \
    SECURITY(prefix "bearer.auth.*", "Or its token."), \
    SECURITY(prefix "request.header.*", "Further headers for each request."), \
    SECURITY(prefix "ssl.*", "Its trust store and key store."), \
    SECURITY(prefix "sasl.*", "A login for the registry to inherit."), \
    SECURITY(prefix "schema.registry.*", "Any of those five, which this prefix overrides.")

#define AVRO_SERIALIZER(prefix, side, other_side) \
    CHOICE(prefix #side ".subject.name.strategy", side.registry.naming, "TopicNameStrategy", \
           SUBJECT_STRATEGY("Topic") "|" SUBJECT_STRATEGY("Record") "|" SUBJECT_STRATEGY("TopicRecord") "|" SUBJECT_STRATEGY("Associated"), \
           "What a schema's subject is named after."), \
    CHOICE(prefix "subject.name.strategy.fallback.type", side.registry.fallback_naming, "topic", "topic|record|topic_record|none", \
           "For a topic that has no associated subject."), \
    TEXT(prefix "subject.name.strategy.kafka.cluster.id", side.registry.cluster_id, "-", "The cluster whose associations count; `-` is any."), \
    BOOLEAN(prefix "auto.register.schemas", side.registry.registers, "true", \
            "Register schemas. Otherwise the next two apply, and without them each schema must be registered already."), \
    INTEGER(prefix "use.schema.id", side.registry.schema_id, "-1", -1, INT32_MAX, "Use this id, if its schema reads the same."), \
    BOOLEAN(prefix "use.latest.version", side.registry.uses_latest, "false", "Use the subject's latest id, if its schema reads the same."), \
    BOOLEAN(prefix "normalize.schemas", side.registry.normalizes, "false", "Have the registry normalize each schema."), \
    IGNORED(prefix #other_side ".subject.name.strategy", "this converter writes no " #other_side "s"), \
    IGNORED(prefix #other_side ".schema.id.*", "this converter writes no " #other_side "s"), \
    IGNORED(prefix #side ".schema.id.deserializer", ONLY_FOR_READING), \
    IGNORED(prefix "subject.name.strategy.cache.*", NO_SCHEMA_CACHE), \
    IGNORED(prefix "id.compatibility.strict", ALWAYS_STRICT), \
    IGNORED(prefix "latest.compatibility.strict", ALWAYS_STRICT), \
    IGNORED(prefix "schema.format", "a schema is always fetched with its references resolved"), \
    IGNORED(prefix "execution.environment", NO_RULES), \
    IGNORED(prefix "rule.*", NO_RULES), \
    IGNORED(prefix "validation.rules.*", NO_RULES), \
    REFUSED(prefix "rule.executors", NULL, RULES_NEED_JAVA), \
    REFUSED(prefix "rule.actions", NULL, RULES_NEED_JAVA), \
    REFUSED(prefix "validation.rules.execution", "DISABLED", RULES_NEED_JAVA), \
    REFUSED(prefix "propagate.schema.tags", "false", RULES_NEED_JAVA), \
    REFUSED(prefix "use.latest.with.metadata", NULL, "a schema cannot be chosen by its metadata. Name it with use.schema.id"), \
    REFUSED(prefix "use.schema.guid", NULL, "a schema cannot be chosen by its GUID. Name it with use.schema.id"), \
    REFUSED(prefix "context.name.strategy", "io.confluent.kafka.serializers.context.NullContextNameStrategy", \
            JAVA_CLASS ", and end the registry's URL with /contexts/.NAME"), \
    REFUSED(prefix #side ".schema.id.serializer", "io.confluent.kafka.serializers.schema.id.PrefixSchemaIdSerializer", \
                "the schema's id always starts the bytes, where every deserializer finds it. Remove the property")

#define CONVERTER(side, other_side) \
    HEADING("The " #side "'s converter"), \
    CHOICE(#side ".converter", side.encoding, NULL, "io.confluent.connect.avro.AvroConverter|" JSON_CONVERTER "|" STRING_CONVERTER, \
           "The format of each " #side ".", SHAPES), \
    BOOLEAN(#side ".converter.schemas.enable", side.schemas_enable, NULL, "JSON: overrides `schemas.enable`.", SHAPES), \
    KAFKA_CONVERTER(#side ".converter.", side), \
    AVRO_DATA(#side ".converter.", side), \
    REGISTRY_CLIENT(#side ".converter.", side), \
    AVRO_SERIALIZER(#side ".converter.", side, other_side), \
    REFUSED(#side ".converter.apicurio.*", NULL, "it belongs to Apicurio's converters. Remove the property")

#define CONVERTERS \
    CONVERTER(key, value), \
    PATTERNS("key.converter.allow.new.id.topics", key.registry.new_id_topics, \
             "Avro: the topics whose keys may get another schema id, and so other bytes and partitions.", .debezium_default = ".*"), \
    CONVERTER(value, key), \
    HEADING("The headers' converter"), \
    CHOICE("header.converter", key.headers.encoding, "SimpleHeaderConverter", \
           "org.apache.kafka.connect.storage.SimpleHeaderConverter|" JSON_CONVERTER "|" STRING_CONVERTER, "The format of each header.", SHAPES), \
    BOOLEAN("header.converter.schemas.enable", key.headers.schemas_enable, "true", "JSON: wrap each header with its schema.", SHAPES), \
    KAFKA_CONVERTER("header.converter.", key.headers)
/* clang-format on */
