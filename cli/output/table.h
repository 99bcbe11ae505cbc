/* Objects laid out for a person, on stdout. A string is shown as itself, null as `-`, and a list with commas.
 */
#pragma once

#include "lib/value.h"

typedef struct {
    const char *heading, *key;
} Column;

/* A line of headings, then a line for each object in the list `rows`. */
void table_print(const Column *columns, size_t column_count, Value rows);

/* A line for each of the columns that `object` has. */
void table_print_one(const Column *columns, size_t column_count, Value object);
