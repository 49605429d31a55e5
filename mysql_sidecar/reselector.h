/* Encodes a change with the columns that it wants from its table. */
#pragma once

#include "assembler.h"
#include "snapshot_reader.h"

/* `{assembler}` is not connected. */
typedef struct Reselector {
    const Assembler *assembler;
    Round round;
    Reader *reader;
    Server server; /* the stream's, with this connection */
    LogPoint seen;
} Reselector;

bool reselector_put_change(Reselector *reselector, TableVersion *version, const Change *change,
                           ByteBuffer *out, Error *error);
void reselector_close(Reselector *reselector);
