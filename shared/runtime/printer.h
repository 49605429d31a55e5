/* Messages of frames to standard output. */
#pragma once

#include "runtime/frame_walker.h"
#include "runtime/line_writer.h"

typedef enum PrintStyle { PRINT_FRAMES, PRINT_LINES, PRINT_READABLE } PrintStyle;

typedef struct Printer {
    PrintStyle style;
    FrameWalker walker;
    LineWriter lines;
    ByteBuffer pending;
    int write_errno;
} Printer;

/* The printer must not move afterwards. */
void printer_init(Printer *printer, PrintStyle style);
void printer_free(Printer *printer);

bool printer_put(Printer *printer, Bytes message, Error *error);
bool printer_put_record(Printer *printer, const LineRoute *route, const Record *record,
                        Error *error);
bool printer_flush(Printer *printer, Error *error);
