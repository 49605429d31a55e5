#pragma once

#include "core/buffer.h"

/* CRC-32, as zlib and MySQL's binlog have it. */
uint32_t checksum_of(Bytes bytes);
