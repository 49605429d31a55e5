/* A row that is inserted into signal.data.collection is also a signal to the runtime. */
#pragma once

#include "core/encoder.h"

/* Whether the table's rows are signals. Each of its columns must then be read. */
bool signal_table_is(const Options *options, const Table *table);

/* For a plan with `carries_signals`. The frame has the id, the type and the data, with NULs
 * between. */
void signal_table_put(const TablePlan *plan, const Change *change, ByteBuffer *out);
