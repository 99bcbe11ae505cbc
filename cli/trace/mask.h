/* Taking private values out of a row. */
#pragma once

#include "cli/trace/follow.h"

/* Changes the row in place, and returns its output as it was, for follow_output alone. */
Variable mask_row(Heap *heap, Row *row, const Intake *intake);

bool value_is_mask(Value value);
