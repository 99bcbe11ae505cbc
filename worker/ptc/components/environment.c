/* Attaching components, and finding names in them. Runs in the worker; every byte of source is a tenant's. */
#include "worker/ptc/components/environment.h"

#include "lib/embedded.h"
#include "lib/sort.h"
#include "lib/words.h"
#include "worker/ptc/builtins/library.h"

#include <unistr.h>

extern const EmbeddedFile embedded_modules[];

Environment *environment_of(Lisp *lisp)
{
    if (!lisp->has_asked_for_environment) {
        lisp->has_asked_for_environment = true;
        lisp->hooks->attach(lisp);
    }
    return lisp->environment;
}

static Str source_of(Lisp *lisp, const Member *member)
{
    AUTO_BUF Buf path = {.budget = lisp->budget};
    if (!map_find(member->entry, STR("library")))
        return value_str(map_get(member->entry, STR("source")));
    buf_printf(&path, "worker/modules/ptc/%.*s.clj", STR_ARG(member->id));
    for (const EmbeddedFile *file = embedded_modules; file->path; file++)
        if (str_is(buf_str(&path), file->path))
            return file->contents;
    lisp_fail(lisp, FAULT_MANIFEST, "no library '%.*s' is shipped", STR_ARG(member->id));
}

Environment *environment_new(Lisp *lisp, Value manifest, Str mission)
{
    Environment *environment = arena_alloc(&lisp->arena, 1, sizeof *environment);
    Error err;
    environment->mission = arena_copy(&lisp->arena, mission);
    if (!manifest_order(manifest_environment(manifest, mission), &environment->roster, &err))
        lisp_fail(lisp, FAULT_MANIFEST, "%s", err.message);
    environment->components = arena_alloc(&lisp->arena, environment->roster.count, sizeof(Component));
    for (size_t i = 0; i < environment->roster.count; i++) {
        environment->components[i].member = &environment->roster.at[i];
        environment->components[i].source = source_of(lisp, &environment->roster.at[i]);
    }
    return environment;
}

Component *environment_component(const Environment *environment, Str id)
{
    for (Component *component = environment->components; component < environment_end(environment);
         component++)
        if (str_equal(component->member->id, id))
            return component;
    return NULL;
}

Component *environment_namespace(const Environment *environment, Str space)
{
    for (Component *component = environment->components; component < environment_end(environment);
         component++)
        if (space.len && str_equal(component->space, space))
            return component;
    return NULL;
}

const Component *environment_component_at(const Environment *environment, Place place)
{
    return place_origin(place) ? &environment->components[place_origin(place) - 1] : NULL;
}

Str component_hash(Lisp *lisp, Component *component)
{
    if (!component->hash.hex[0]) {
        component->hash = sha256_of(component->source, STR(""));
        lisp_scan(lisp, component->source.len);
    }
    return str_from(component->hash.hex);
}

/* Whether it is a well-formed symbol is left to the reader. */
static bool may_be_name(Str word)
{
    return word.len && word.ptr[0] != '^' && word.ptr[0] != '#' && !memchr(word.ptr, '/', word.len);
}

static bool is_reserved(Lisp *lisp, Str space)
{
    AUTO_BUF Buf ref = {.budget = lisp->budget};
    buf_add(&ref, space);
    buf_add_c(&ref, "/x");
    return library_unprefixed(buf_str(&ref)).len != ref.len || str_starts(space, "java.") ||
           text_among(space,
                      "tool data ptc.core kernel analysis json Math Integer Long Double Float Boolean System "
                      "LocalDate Instant Duration");
}

const Form *component_read_form(Lisp *lisp, Str text, Place place)
{
    const Form *form = read_forms_at(lisp, text, place)->items;
    lisp->at = place;
    if (form->count < 2 || form->items[1].kind != FORM_SYMBOL)
        lisp_fail(lisp, FAULT_COMPONENT, "expected a name after %.*s", STR_ARG(form->items->text));
    return form;
}

static void read_metadata_pair(Lisp *lisp, const Form *pair, const char *keys, Metadata *metadata)
{
    const struct {
        const char *key, *choices; /* Without choices it is a string. */
        Str *value;
    } rows[] = {{"signature", NULL, &metadata->contract},
                {"type", NULL, &metadata->contract},
                {"effect", "read write unknown", &metadata->effect},
                {"visibility", "prompt discoverable", &metadata->visibility}};
    Term value = pair[1].literal;
    lisp->at = pair->place;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        if (!form_is_keyword(pair, rows[i].key) || !text_among(str_from(rows[i].key), keys))
            continue;
        if (!rows[i].choices && (value.type != TERM_STRING || value.len == 0))
            lisp_fail(lisp, FAULT_COMPONENT, ":%s must be a string that is not empty", rows[i].key);
        if (rows[i].choices && (value.type != TERM_KEYWORD || !text_among(term_str(value), rows[i].choices)))
            lisp_fail(lisp, FAULT_COMPONENT, ":%s must be a keyword, one of: %s", rows[i].key,
                      rows[i].choices);
        *rows[i].value = arena_copy(&lisp->arena, term_str(value));
        return;
    }
    lisp_fail(lisp, FAULT_COMPONENT, "unknown key %.*s; these are known here: %s", STR_ARG(pair->text), keys);
}

void metadata_read(Lisp *lisp, const Form **at, const Form *end, const char *keys, Metadata *metadata)
{
    if (*at < end && (*at)->literal.type == TERM_STRING)
        metadata->doc = arena_copy(&lisp->arena, term_str((*at)++->literal));
    if (*at == end || (*at)->kind != FORM_MAP)
        return;
    for (size_t i = 0; i < (*at)->count; i += 2)
        read_metadata_pair(lisp, &(*at)->items[i], keys, metadata);
    ++*at;
}

/* The one fault of encoding that the JSON reader lets through. Each begins with this byte. */
static bool has_lone_surrogate(Str text)
{
    return memchr(text.ptr, 0xED, text.len) && u8_check((const uint8_t *)text.ptr, text.len);
}

static void read_namespace(Lisp *lisp, Environment *environment, Component *component)
{
    Outline first;
    Place start = place_in_component((size_t)(component - environment->components));
    component->unread = outline_start(component->source, start.line);
    lisp->at = start;
    if (has_lone_surrogate(component->source))
        lisp_fail(lisp, FAULT_COMPONENT, "the source is not UTF-8");
    if (!outline_next(lisp, &component->unread, &first) || !str_is(first.head, "ns") ||
        !may_be_name(first.name))
        lisp_fail(lisp, FAULT_COMPONENT, "a component must begin with (ns name)");
    if (is_reserved(lisp, first.name) || environment_namespace(environment, first.name))
        lisp_fail(lisp, FAULT_COMPONENT, "the namespace %.*s is %s", STR_ARG(first.name),
                  is_reserved(lisp, first.name) ? "reserved" : "another component's");
    const Form *form = component_read_form(lisp, first.text, first.place);
    const Form *at = form->items + 2;
    component->space = first.name;
    component->metadata.visibility = STR("prompt");
    metadata_read(lisp, &at, form->items + form->count, "visibility", &component->metadata);
    lisp->at = first.place;
    if (at != form->items + form->count)
        lisp_fail(lisp, FAULT_COMPONENT, "ns takes a docstring and a map; dependencies go in the manifest");
}

/* A mention may be in a comment, or in code that no export reaches. Only compiling can tell. */
static bool mentions_ungranted_tool(Lisp *lisp, Str source)
{
    for (const char *found; (found = memmem(source.ptr, source.len, "tool/", strlen("tool/")));) {
        source = str_skip(source, (size_t)(found - source.ptr) + strlen("tool/"));
        if (!tree_find_flexibly(lisp, lisp->roots.tools, term_string(lisp, outline_word(source))))
            return true;
    }
    return false;
}

void environment_attach(Lisp *lisp, Environment *environment)
{
    Component *end = environment_end(environment);
    lisp->environment = environment;
    lisp->has_asked_for_environment = true;
    for (Component *component = environment->components; component < end; component++)
        read_namespace(lisp, environment, component);
    for (Component *component = environment->components; component < end; component++)
        if (!lisp->assumes_tools && mentions_ungranted_tool(lisp, component->source))
            component_compile_exports(lisp, component);
}

void environment_mark_named(Lisp *lisp, const Environment *environment, Str program)
{
    for (Component *component = environment->components; component < environment_end(environment);
         component++) {
        Str source = str_without_bom(component->source);
        if (str_is(outline_next_word(&source), "ns"))
            component->space = outline_next_word(&source);
        component->is_referenced = false;
        lisp_scan(lisp, component->source.len - source.len);
    }
    lisp_scan(lisp, program.len);
    for (Str word; (word = outline_next_word(&program)).len;) {
        Str space = str_cut(&word, '/');
        Component *component = word.len ? environment_namespace(environment, space) : NULL;
        lisp_work(lisp, word.len ? environment->roster.count : 1);
        if (component)
            component->is_referenced = true;
    }
}

static Definition definition_of(Lisp *lisp, Component *component, const Outline *outline)
{
    static const char heads[][8] = {
        [DEFINES_FUNCTION] = "defn", [DEFINES_PRIVATE] = "defn-", [DEFINES_CONSTANT] = "def"};
    for (DefinitionKind kind = 0; kind < COUNT_OF(heads); kind++)
        if (str_is(outline->head, heads[kind]) && may_be_name(outline->name))
            return (Definition){component, kind, outline->name, outline->text, outline->place, NULL};
    lisp_fail(lisp, FAULT_COMPONENT, "expected a definition: def, defn or defn-, and a plain name");
}

static int compare_names(const void *a, const void *b, Budget *budget)
{
    (void)budget;
    return str_compare(((const Definition *)a)->name, ((const Definition *)b)->name);
}

void component_outline(Lisp *lisp, Component *component)
{
    AUTO_BUF Buf found = {.budget = lisp->budget};
    Place at = lisp->at;
    if (component->definitions)
        return;
    lisp->within = NULL;
    for (Outline outline; outline_next(lisp, &component->unread, &outline);) {
        Definition definition = definition_of(lisp, component, &outline);
        buf_add_bytes(&found, &definition, sizeof definition);
    }
    size_t count = component->definition_count = found.len / sizeof(Definition);
    Definition *all = component->definitions = arena_alloc(&lisp->arena, count, sizeof *all);
    memcpy(all, buf_str(&found).ptr, found.len);
    sort_stable(all, count, sizeof *all, compare_names, lisp->budget);
    for (size_t i = 1; i < count; i++) {
        lisp->at = all[i].place;
        if (str_equal(all[i - 1].name, all[i].name))
            lisp_fail(lisp, FAULT_COMPONENT, "%.*s is defined twice", STR_ARG(all[i].name));
    }
    lisp->at = at;
}

static int compare_to_name(const void *name, const void *definition)
{
    return str_compare(*(const Str *)name, ((const Definition *)definition)->name);
}

Definition *component_definition(Lisp *lisp, Component *component, Str name)
{
    component_outline(lisp, component);
    return bsearch(&name, component->definitions, component->definition_count, sizeof(Definition),
                   compare_to_name);
}

Definition *environment_definition(Lisp *lisp, Str ref)
{
    Str space = str_cut(&ref, '/');
    const Environment *environment = ref.len ? environment_of(lisp) : NULL;
    Component *component = environment ? environment_namespace(environment, space) : NULL;
    return component ? component_definition(lisp, component, ref) : NULL;
}
