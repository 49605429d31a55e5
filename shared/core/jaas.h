/* The text of sasl.jaas.config: `MODULE required NAME="VALUE" …;` */
#pragma once

#include "core/properties.h"

typedef struct Jaas {
    const char *module;
    Properties options;
} Jaas;

/* The error names `property` and a place, and quotes nothing: any part may be a secret. */
bool jaas_parse(Arena *arena, const char *property, const char *text, Jaas *jaas, Error *error);
