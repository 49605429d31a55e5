/* JSON with decimals, dates and times as people write them. */
#pragma once

#include "core/writer.h"

Writer readable_writer(void);
