/* Looking a word up in a set of names. The word may hold any bytes. */
#include "lib/words.h"

#include <strings.h>

static bool is_listed(Str word, const char *words, int compare(const char *, const char *, size_t))
{
    bool found = false;
    for (Str rest = str_from(words); rest.len && !found;) {
        Str name = str_cut(&rest, ' ');
        found = name.len == word.len && compare(name.ptr, word.ptr, word.len) == 0;
    }
    return found;
}

bool text_among(Str word, const char *words)
{
    return is_listed(word, words, strncmp);
}

bool text_among_nocase(Str word, const char *words)
{
    return is_listed(word, words, strncasecmp);
}
