/* The answers of a server whose catalog is empty. */
#pragma once

#include "mysql_sidecar/charsets.h"

Charsets *stand_in_charsets(void);
