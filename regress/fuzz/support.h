/* What the fuzz targets share. */
#pragma once

#include "core/options.h"
#include "runtime/system.h"

/* Each target defines it. `arena` is freed afterwards. */
void fuzz(Bytes input, Arena *arena);

/* Zero at the end of the input. */
unsigned take_byte(Bytes *input);

/* Up to the next separator, so that a part can grow with no length to mend. The copy is exact, and
 * a read past it trips the sanitizer. */
Bytes take_part(Bytes *input, Arena *arena);

/* The same as a C string in UTF-8. */
const char *take_text(Bytes *input, Arena *arena);

/* From .properties syntax. */
Options *parse_options(Arena *arena, const char *text, OptionScope scope, Error *error);

/* Ends the message, and requires that `cat` can read it. */
void require_readable(ByteBuffer *message);

void require_that(bool holds, const char *claim);
#define REQUIRE(claim) require_that(claim, #claim)

void ignore_warning(const char *message);
