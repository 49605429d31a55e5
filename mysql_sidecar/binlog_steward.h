/* Taking over from another reader of the binlog. */
#pragma once

#include "runtime/steward.h"

extern const Steward BINLOG_STEWARD;
