/* Taking over a slot, and giving one up. */
#pragma once

#include "runtime/steward.h"

extern const Steward SLOT_STEWARD;
