// Exact numbers from text. A double cannot hold microseconds since 1970 with three decimals.
#ifndef GPUPERF_IMPORT_DECIMAL_H
#define GPUPERF_IMPORT_DECIMAL_H

#include <stdint.h>

#include "stream.h"

// Each takes a sign, a fraction, an exponent and spaces around them, and gives GP_NULL for anything
// else or for a number out of range.

// The number times 10 to the `power`, rounded to the nearest integer.
int64_t gp_parse_scaled(struct gp_chars text, int power);
// A whole number, however it is written: 7, 7.0, 0.7e1, 0x7.
int64_t gp_parse_integer(struct gp_chars text);
// A finite number, as gp_from_real stores it.
int64_t gp_parse_real(struct gp_chars text);

#endif
