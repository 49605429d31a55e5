/* Floats as Java prints them: the fewest digits that read back to the same value, with an exponent
 * below 1e-3 and from 1e7. A JSON key's bytes choose its partition, so the form must be Java's. */
#pragma once

enum { FLOATING_TEXT_MAX = 32 };

/* Each writes at `out`, adds no NUL and returns the new end. */
char *floating_text_of_double(char *out, double value);
char *floating_text_of_float(char *out, float value);
