/* What a committed statement means: a stop, a truncate, new descriptions, schema-change records. */
#pragma once

#include "tables.h"

typedef struct EffectContext {
    Tables *tables;
    const Cell *source;
    const LogPlace *place; /* the end of its transaction */
    Arena *arena;
    ByteBuffer *out;
} EffectContext;

bool statement_apply(const EffectContext *context, const Statement *statement, Error *error);
