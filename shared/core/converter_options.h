/* The settings of one converter. option_table_converter.h declares them. */
#pragma once

#include <stdbool.h>

typedef enum Encoding { ENCODING_AVRO, ENCODING_JSON } Encoding;
typedef enum DecimalFormat { DECIMAL_AS_BASE64, DECIMAL_AS_NUMBER } DecimalFormat;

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
