/* Gives a round's readers one state of the tables, and finds its place in the binlog. */
#pragma once

#include "runtime/snapshotter.h"
#include "tables.h"

/* `point` is empty before, and must last as long as the round. */
bool snapshot_open(Round *round, const Tables *tables, LogPoint *point, Error *error);
