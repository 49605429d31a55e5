#pragma once

#include "value.h"

/* value_reader_init() for dates and times. */
const char *value_temporal_init(ValueReader *reader, const char *declared, Column *column);
