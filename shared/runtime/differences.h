/* What this user's consumers would notice of a move from Debezium. */
#pragma once

#include "core/survey.h"

/* Adds a line to `report` for each of Rowcast's defaults that the survey's tables could show. */
void differences_of_defaults(const Options *options, const Survey *survey, ByteBuffer *report);
