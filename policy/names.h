/* Finding a name in a table of them. */
#pragma once

#include "lib/str.h"

/* `count` if it is not there. */
static inline size_t names_index(const char *const *names, size_t count, Str name)
{
    size_t index = 0;
    while (index < count && !str_is(name, names[index]))
        index++;
    return index;
}
