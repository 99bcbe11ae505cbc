/* Edit distance between short words. Runs in the worker's compiler, on a tenant's names. */
#include "worker/ainl/suggest.h"

#include "lib/words.h"

enum { WORD_MAX_BYTES = 40, KEYS_MAX = 1000 };

static bool same_letter(char a, char b)
{
    return a == b || ((a | 0x20) == (b | 0x20) && (a | 0x20) >= 'a' && (a | 0x20) <= 'z');
}

/* Insertions, deletions, changes and swaps of neighbours cost one each. Case costs nothing. */
static size_t distance_between(Str a, Str b)
{
    size_t cost[WORD_MAX_BYTES + 1][WORD_MAX_BYTES + 1];
    for (size_t i = 0; i <= a.len; i++) {
        for (size_t j = 0; j <= b.len; j++) {
            size_t best = i + j;
            if (i && j)
                best = min_size(min_size(cost[i - 1][j], cost[i][j - 1]) + 1,
                                cost[i - 1][j - 1] + !same_letter(a.ptr[i - 1], b.ptr[j - 1]));
            if (i > 1 && j > 1 && same_letter(a.ptr[i - 1], b.ptr[j - 2]) &&
                same_letter(a.ptr[i - 2], b.ptr[j - 1]))
                best = min_size(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[a.len][b.len];
}

void nearest_offer(Nearest *nearest, Str candidate)
{
    Str word = nearest->word;
    size_t longer = max_size(word.len, candidate.len);
    size_t allowed = longer < 3 ? 0 : longer < 7 ? 1 : 2;
    if (longer > WORD_MAX_BYTES || longer - min_size(word.len, candidate.len) > allowed ||
        str_equal(word, candidate))
        return;
    size_t distance = distance_between(word, candidate);
    if (distance <= allowed && (nearest->best.len == 0 || distance < nearest->distance))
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
        budget_work(budget, WORD_MAX_BYTES);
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
