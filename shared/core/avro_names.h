/* What AvroConverter does with names that Avro forbids: it scrubs them, or it fails. */
#pragma once

#include "core/envelope.h"

/* The form that scrub.invalid.names gives. With `dotted`, each part on its own. */
const char *avro_name_scrubbed(Arena *arena, const char *name, bool dotted);

/* Whether the converters can write the names of the key's and the row's fields. */
bool avro_names_check(Arena *scratch, const TableLayout *layout, Error *error);

/* The same for all of a schema that transforms made. NULL, or the name at fault and what to do. */
const char *avro_names_fault(Arena *scratch, const Schema *schema,
                             const ConverterOptions *converter);
