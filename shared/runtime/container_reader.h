/* Prints the container files that `--output DIR` writes. */
#pragma once

#include "runtime/message_reader.h"
#include "runtime/printer.h"

bool container_comes_next(MessageReader *input);

/* Reads to the end of the input, which may hold several files one after another. */
bool container_print_all(MessageReader *input, Printer *printer, Error *error);
