/* The types of hstore, PostGIS and pgvector. They are known only by name, so they are read through
 * their own functions, and never from their stored form. */
#pragma once

#include "datum.h"

/* The reader's `output` is the type's text function. */
ReadDatum read_hstore;

/* It is the type's function for the binary protocol. */
ReadDatum read_ewkb, read_vector, read_half_vector, read_sparse_vector;
