/* The config of a JdbcSourceConnector, which polls tables where Rowcast follows the log. */
#pragma once

#include "core/properties.h"

bool is_polling_config(const Properties *connector);

/* Logs the config that sends the same rows to the same topics, without secrets. Returns false. */
bool refuse_polling_config(Arena *arena, const Properties *polling, Error *error);
