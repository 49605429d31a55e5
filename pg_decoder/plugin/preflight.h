#pragma once

#include "core/options.h"

/* Raises an error that names each captured table whose old keys the log would lack. */
void preflight_check_tables(const Options *options);

/* Tells the client the findings about each captured table. */
void preflight_survey_tables(const Options *options);
