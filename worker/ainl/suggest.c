/* Suggestions for mistyped words. Runs in the worker's compiler, on a tenant's names. */
#include "worker/ainl/suggest.h"

#include "lib/distance.h"
#include "lib/words.h"

enum { KEYS_MAX = 1000 };

void nearest_offer(Nearest *nearest, Str candidate)
{
    Str word = nearest->word;
    size_t longer = max_size(word.len, candidate.len);
    size_t distance = distance_within(word, candidate, longer < 3 ? 0 : longer < 7 ? 1 : 2);
    if (distance < (nearest->best.len ? nearest->distance : SIZE_MAX) && !str_equal(word, candidate))
        *nearest = (Nearest){word, candidate, distance};
}

void nearest_offer_words(Nearest *nearest, const char *words)
{
    for (Str rest = str_from(words); rest.len;)
        nearest_offer(nearest, str_cut(&rest, ' '));
}

void nearest_offer_keys(Nearest *nearest, Value map, Budget *budget)
{
    for (size_t i = 0; i < min_size(map_len(map), KEYS_MAX); i++) {
        nearest_offer(nearest, value_str(map_at(map, i).key));
        budget_work(budget, DISTANCE_WORD_MAX_BYTES);
    }
}

bool nearest_suggest(const Nearest *nearest, const char *prefix, Diagnostics *all, Diagnostic *diagnostic)
{
    if (nearest->best.len)
        diagnostic_suggest(all, diagnostic, "did you mean `%s%.*s`?", prefix, STR_ARG(nearest->best));
    return nearest->best.len > 0;
}

const char *literal_meant_by(Str word)
{
    static const struct {
        const char *meant, *spellings;
    } literals[] = {
        {"true", "True TRUE"}, {"false", "False FALSE"}, {"null", "None Null NULL nil undefined"}};
    for (size_t i = 0; i < COUNT_OF(literals); i++)
        if (text_among(word, literals[i].spellings))
            return literals[i].meant;
    return NULL;
}
