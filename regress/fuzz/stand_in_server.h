/* The answers of a server whose catalog has one table, of the types that the log does not show. */
#pragma once

#include "mysql_sidecar/charsets.h"

Charsets *stand_in_charsets(void);
