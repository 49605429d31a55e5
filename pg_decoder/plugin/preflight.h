#pragma once

#include "core/options.h"

/* Raises an error that names each captured table whose old keys the log would lack. */
void preflight_check_tables(const Options *options);
