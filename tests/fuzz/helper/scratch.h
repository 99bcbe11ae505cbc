/* A scratch folder for two tenants: ann, whose folder is the working one, and bob, whom she must not reach.
 */
#pragma once

#include "lib/str.h"

/* Text that only bob's file holds, and text that only ann's table `shut` does. */
#define BOBS_SECRET "7f3c19e2-in-the-file-of-bob"
#define SHUT_SECRET "b82d40a6-in-the-table-shut"

/* Makes it, with links planted among ann's files and, if asked, a database with a few tables. */
void scratch_enter(bool has_database);

/* Requires that everything outside ann's folder is as it was made, and removes it all. */
void scratch_leave(void);

/* What ann's files cost by the rules of docs/state.md, measured without the helper's code. */
int64_t scratch_files_bytes(void);
