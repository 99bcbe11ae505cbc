/* Numbers to text and back, spelt as AINL spells them. */
#pragma once

#include "lib/buf.h"

void number_write_int(Buf *out, int64_t integer);

/* The fewest digits that read back: `2.0`, `0.1`, `1e-05`, `1.5e+16`, `-0.0`, `inf`, `nan`. */
void number_write_float(Buf *out, double real);

/* The nearest double to `text`, which the caller has checked to be a decimal number. */
double number_read_float(Str text, Budget *budget);
