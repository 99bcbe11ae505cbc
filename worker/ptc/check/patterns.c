/* Checking the left sides of a tenant's bindings. */
#include "worker/ptc/check/checker.h"

static noreturn void refuse(Checker *checker, const Form *form, const char *problem)
{
    lisp_blame(checker->lisp, form->place);
    lisp_fail(checker->lisp, FAULT_PATTERN, "`%.*s` %s", STR_ARG(form->text), problem);
}

bool form_is_plain_name(const Form *form)
{
    return form->kind == FORM_SYMBOL && !str_is(form->text, "&") &&
           (form->text.len == 1 || !memchr(form->text.ptr, '/', form->text.len));
}

static void declare(Checker *checker, const Form *form, uint32_t slot)
{
    if (!form_is_plain_name(form))
        refuse(checker, form, "is not a name that can be bound");
    scope_name(checker, form->text, slot);
}

uint32_t check_name(Checker *checker, const Form *form)
{
    uint32_t slot = scope_reserve(checker);
    declare(checker, form, slot);
    return slot;
}

static void check_vector_pattern(Checker *checker, const Form *form, Pattern *pattern)
{
    Pattern *parts = arena_alloc(&checker->lisp->arena, form->count, sizeof *parts);
    size_t end = form->count;
    if (end >= 2 && form_is_keyword(&form->items[end - 2], "as")) {
        declare(checker, &form->items[end - 1], pattern->slot);
        end -= 2;
    }
    bool has_rest = end >= 2 && form_is_symbol(&form->items[end - 2], "&");
    pattern->count = has_rest ? end - 2 : end;
    pattern->parts = parts;
    for (size_t i = 0; i < pattern->count; i++)
        parts[i] = check_pattern(checker, &form->items[i], scope_reserve(checker));
    if (has_rest) {
        parts[end - 1] = check_pattern(checker, &form->items[end - 1], scope_reserve(checker));
        parts[end - 1].is_rest = true;
        pattern->rest = &parts[end - 1];
    }
}

/* The parts of a map pattern, as they are found. */
typedef struct {
    Checker *checker;
    const Form *defaults; /* After `:or`, or NULL. */
    Buf parts;
} MapPattern;

static const Node *check_fallback(const MapPattern *map, const Form *name)
{
    for (size_t i = 0; map->defaults && name->kind == FORM_SYMBOL && i < map->defaults->count; i += 2) {
        lisp_scan(map->checker->lisp, name->text.len);
        if (str_equal(map->defaults->items[i].text, name->text)) {
            Node *fallback = nodes_new(map->checker, 1);
            *fallback = check_form(map->checker, &map->defaults->items[i + 1], NULL);
            return fallback;
        }
    }
    return NULL;
}

static void add_part(MapPattern *map, const Form *binding, Node key)
{
    const Node *fallback = check_fallback(map, binding);
    Pattern part = check_pattern(map->checker, binding, scope_reserve(map->checker));
    part.key = memcpy(nodes_new(map->checker, 1), &key, sizeof key);
    part.fallback = fallback;
    buf_add_bytes(&map->parts, &part, sizeof part);
}

/* The vector after :keys or :strs. */
static void add_named_parts(MapPattern *map, const Form *names, TermType key_type)
{
    if (names->kind != FORM_VECTOR)
        refuse(map->checker, names, "should be a vector of names");
    for (size_t i = 0; i < names->count; i++) {
        Form name = names->items[i];
        if (name.literal.type == TERM_KEYWORD)
            name = (Form){.kind = FORM_SYMBOL, .place = name.place, .text = str_skip(name.text, 1)};
        if (name.kind != FORM_SYMBOL)
            refuse(map->checker, &name, "should be a name");
        add_part(map, &name, node_constant(map->checker, term_text(map->checker->lisp, key_type, name.text)));
    }
}

static void check_map_pattern(Checker *checker, const Form *form, Pattern *pattern)
{
    MapPattern map = {.checker = checker, .parts.budget = checker->lisp->budget};
    for (size_t i = 0; i < form->count; i += 2)
        map.defaults = form_is_keyword(&form->items[i], "or") ? &form->items[i + 1] : map.defaults;
    if (map.defaults && map.defaults->kind != FORM_MAP)
        refuse(checker, map.defaults, "should be a map from names to defaults");
    for (const Form *left = form->items; left < form->items + form->count; left += 2) {
        if (form_is_keyword(left, "keys") || form_is_keyword(left, "strs"))
            add_named_parts(&map, left + 1, form_is_keyword(left, "keys") ? TERM_KEYWORD : TERM_STRING);
        else if (form_is_keyword(left, "as"))
            declare(checker, left + 1, pattern->slot);
        else if (!form_is_keyword(left, "or"))
            add_part(&map, left, check_form(checker, left + 1, NULL));
    }
    pattern->count = map.parts.len / sizeof(Pattern);
    pattern->parts = memcpy(arena_alloc(&checker->lisp->arena, pattern->count, sizeof(Pattern)),
                            buf_str(&map.parts).ptr, map.parts.len);
    buf_free(&map.parts);
}

Pattern check_pattern(Checker *checker, const Form *form, uint32_t slot)
{
    Pattern pattern = {.slot = slot, .place = form->place};
    lisp_descend(checker->lisp);
    if (form->kind == FORM_VECTOR) {
        pattern.kind = PATTERN_VECTOR;
        check_vector_pattern(checker, form, &pattern);
    } else if (form->kind == FORM_MAP) {
        pattern.kind = PATTERN_MAP;
        check_map_pattern(checker, form, &pattern);
    } else {
        declare(checker, form, slot);
    }
    return pattern;
}
