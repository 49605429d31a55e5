/* avro-c allocates whatever a length or a count claims, so a datum is measured before it is read.
 */
#pragma once

#include "core/buffer.h"

#include <avro.h>

/* Takes one datum from the front of `in`. False if it claims more than is there. */
bool avro_take_datum(Bytes *in, avro_schema_t schema);
