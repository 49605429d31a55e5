/* The converters' rows of option_table.c, in its macros. */
#pragma once

/* clang-format off */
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

#define CONVERTERS \
    CONVERTER(key), \
    CONVERTER(value), \
    UNSUPPORTED("header.converter", "org.apache.kafka.connect.storage.SimpleHeaderConverter", "other header formats")
/* clang-format on */
