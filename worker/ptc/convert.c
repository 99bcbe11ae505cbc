/* Terms to JSON values and back. A tenant's terms may be nested or shared without limit. */
#include "worker/ptc/convert.h"

#include "lib/json.h"
#include "lib/utf8.h"
#include "worker/ptc/data/big.h"
#include "worker/ptc/data/chars.h"
#include "worker/ptc/data/items.h"
#include "worker/ptc/data/print.h"
#include "worker/ptc/data/tree.h"

#include <math.h>
#include <unistr.h>

/* A result lies this far down in a reply, an envelope and a run's own reply. */
enum { DEPTH_MAX = JSON_DEPTH_MAX - 16, KEYS_REMEMBERED = 64 };

/* Rows repeat their keys, which are then made only once. */
typedef struct {
    Lisp *lisp;
    Term keys[KEYS_REMEMBERED];
} Importer;

static Term import_text(Lisp *lisp, Str text)
{
    AUTO_BUF Buf repaired = {.budget = lisp->budget};
    for (const uint8_t *bad; (bad = u8_check((const uint8_t *)text.ptr, text.len));) {
        buf_add_bytes(&repaired, text.ptr, (size_t)((const char *)bad - text.ptr));
        utf8_add(&repaired, 0xFFFD);
        text = str_skip(text, (size_t)((const char *)bad - text.ptr));
        utf8_take(&text);
    }
    if (repaired.len)
        buf_add(&repaired, text);
    return term_string(lisp, repaired.len ? buf_str(&repaired) : text);
}

static Term import_key(Importer *importer, Str text)
{
    size_t spread = text.len ? text.len * 7 + (uint8_t)text.ptr[0] * 3U + (uint8_t)text.ptr[text.len - 1] : 0;
    Term *known = &importer->keys[spread % KEYS_REMEMBERED];
    if (known->type != TERM_STRING || !str_equal(term_str(*known), text))
        *known = import_text(importer->lisp, text);
    return *known;
}

static Term import(Importer *importer, Value value)
{
    Lisp *lisp = importer->lisp;
    Term term =
        value.type == VALUE_MAP ? tree_with_room(lisp, TERM_MAP, map_len(value)) : term_of(TERM_VECTOR);
    lisp_descend(lisp);
    switch (value.type) {
    case VALUE_NULL:
        return term_nil();
    case VALUE_BOOL:
        return term_bool(value.boolean);
    case VALUE_INT:
        return term_int(value.integer);
    case VALUE_FLOAT:
        return term_float(value.real);
    case VALUE_LONG_INT:
        return big_read(lisp, value_str(value));
    case VALUE_STRING:
        return import_text(lisp, value_str(value));
    default:
        for (size_t i = 0; i < list_len(value); i++)
            vector_add(lisp, &term, import(importer, list_at(value, i)));
        for (size_t i = 0; i < map_len(value); i++)
            tree_add(lisp, &term, import_key(importer, value_str(map_at(value, i).key)),
                     import(importer, map_at(value, i).value));
        return term;
    }
}

Term convert_in(Lisp *lisp, Value value)
{
    return import(&(Importer){.lisp = lisp}, value);
}

static Value refuse(Converter *converter, Term term, const char *reason)
{
    AUTO_BUF Buf problem = {.budget = converter->lisp->budget};
    buf_printf(&problem, "%s %s", fault_show(converter->lisp, term), reason);
    converter->problem = arena_copy(&converter->lisp->arena, buf_str(&problem)).ptr;
    return value_null();
}

/* As `str` gives it, but a keyword without its colon. */
static Value export_text(Converter *converter, Term term)
{
    AUTO_BUF Buf text = {.budget = converter->lisp->budget};
    if (term_is(term, IS_NAME)) {
        lisp_scan(converter->lisp, term.len);
        return value_string(converter->heap, term_str(term));
    }
    (term.type == TERM_NIL ? print_readably : print_plainly)(converter->lisp, &text, term);
    return value_string(converter->heap, buf_str(&text));
}

static Value export_key(Converter *converter, Term key)
{
    int allowed = IS_NAME | IS_INTEGER |
                  (converter->style == CONVERT_STRICTLY ? 0 : IS_NIL | IS_BOOLEAN | IS_FLOAT | IS_TIME);
    if (!term_is(key, allowed))
        return refuse(converter, key, "cannot be a key in JSON");
    bool renames = converter->style == CONVERT_ARGUMENTS && term_is(key, IS_NAME);
    return export_text(converter, renames ? chars_underscored(converter->lisp, key) : key);
}

static Value refuse_twin(Converter *converter, Term key)
{
    if (term_is(key, IS_NAME))
        converter->lisp->near_keys.blamed = near_key_named(converter->lisp, term_str(key));
    return refuse(converter, key, "and another key of its map are the same key in JSON");
}

static Value export_map(Converter *converter, Term term)
{
    Value map = value_map(converter->heap, term.len);
    TreeWalk walk;
    tree_walk(&walk, term);
    for (const Pair *pair; !converter->problem && (pair = tree_next(&walk));) {
        Value key = export_key(converter, pair->key);
        if (converter->problem)
            break;
        if (map_find(map, value_str(key)))
            return refuse_twin(converter, pair->key);
        map_set(converter->heap, map, key, convert_out(converter, pair->value));
    }
    return map;
}

static Value export_list(Converter *converter, Term collection)
{
    Term items = items_of(converter->lisp, collection);
    Value list = value_list(converter->heap, items.len);
    for (size_t i = 0; i < items.len && !converter->problem; i++)
        list = list_append(converter->heap, list, convert_out(converter, vector_at(items, i)));
    return list;
}

static Value export_collection(Converter *converter, Term term)
{
    if (converter->depth++ >= DEPTH_MAX)
        return refuse(converter, term, "is nested too deeply for JSON");
    Value value = (term.type == TERM_MAP ? export_map : export_list)(converter, term);
    converter->depth--;
    return value;
}

Value convert_out(Converter *converter, Term term)
{
    lisp_descend(converter->lisp);
    if (converter->style == CONVERT_STRICTLY && term_is(term, IS_KEYWORD | IS_SET))
        return refuse(converter, term, "must first be converted with name or vec");
    if (term_is(term, IS_NIL | IS_BOOLEAN))
        return term.type == TERM_NIL ? value_null() : value_bool(term_truthy(term));
    if (term.type == TERM_INT)
        return value_int(term.integer);
    if (term.type == TERM_FLOAT && isfinite(term.real))
        return value_float(term.real);
    if (term_is(term, IS_COLLECTION))
        return export_collection(converter, term);
    if (!term_is(term, IS_NAME | IS_TIME | IS_INTEGER))
        return refuse(converter, term, "has no JSON form");
    Value text = export_text(converter, term);
    text.type = term.type == TERM_BIG ? VALUE_LONG_INT : VALUE_STRING;
    return text;
}
