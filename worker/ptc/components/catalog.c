/* Describing components and their exports to a program. Runs in the worker. */
#include "worker/ptc/components/catalog.h"

#include "worker/ptc/builtins/library.h"

Term catalog_components(Lisp *lisp, Args args)
{
    (void)args;
    const Environment *environment = environment_of(lisp);
    Term ids = term_of(TERM_VECTOR);
    for (size_t i = 0; environment && i < environment->roster.count; i++)
        vector_add(lisp, &ids, term_string(lisp, environment->roster.at[i].id));
    return ids;
}

Term catalog_qualified_hash(Lisp *lisp, Str hex)
{
    Buf text = {.budget = lisp->budget};
    buf_printf(&text, "sha256:%.*s", STR_ARG(hex));
    return string_from(lisp, &text);
}

/* The direct ones, sorted. */
static Term dependency_ids(Lisp *lisp, const Environment *environment, const Component *component)
{
    Term ids = term_of(TERM_SET);
    for (size_t i = 0; i < environment->roster.count; i++)
        if (component->member->depends_on[i])
            tree_add(lisp, &ids, term_string(lisp, environment->roster.at[i].id), term_nil());
    return items_of(lisp, ids);
}

Term catalog_component(Lisp *lisp, Args args)
{
    Str id = expect_str(lisp, args.at[0]);
    const Environment *environment = environment_of(lisp);
    Component *component = environment ? environment_component(environment, id) : NULL;
    if (!component)
        return term_nil();
    Term map = term_of(TERM_MAP);
    record_put(lisp, &map, "id", args.at[0]);
    record_put(lisp, &map, "dependencies", dependency_ids(lisp, environment, component));
    record_put(lisp, &map, "namespaces", vector_of(lisp, (Term[]){term_string(lisp, component->space)}, 1));
    record_put(lisp, &map, "source-hash", catalog_qualified_hash(lisp, component_hash(lisp, component)));
    record_put(lisp, &map, "source", term_string(lisp, component->source));
    return map;
}

const Compiled *catalog_export(Lisp *lisp, Str ref)
{
    Definition *definition = environment_definition(lisp, ref);
    if (!definition || definition->kind == DEFINES_PRIVATE)
        return NULL;
    definition_need(lisp, definition);
    environment_settle(lisp);
    return definition->compiled;
}

/* On one line, without comments. A string's literal may have been collected, so it is taken as written. */
static void write_form(Lisp *lisp, Buf *out, const Form *form)
{
    static const char brackets[][2][3] = {[FORM_LIST] = {"(", ")"},
                                          [FORM_VECTOR] = {"[", "]"},
                                          [FORM_MAP] = {"{", "}"},
                                          [FORM_SET] = {"#{", "}"},
                                          [FORM_SHORT_FN] = {"#", ""}};
    lisp_descend(lisp);
    for (size_t i = 0; form->kind <= FORM_SYMBOL && i < form->text.len; i++) {
        char byte = form->text.ptr[i];
        buf_add(out, byte == '\n' ? STR("\\n") : byte == '\r' ? STR("\\r") : (Str){&byte, 1});
    }
    buf_add_c(out, brackets[form->kind][0]);
    for (size_t first = form->kind == FORM_SHORT_FN, i = first; i < form->count; i++) {
        buf_add_c(out, i > first ? " " : "");
        write_form(lisp, out, &form->items[i]);
    }
    buf_add_c(out, brackets[form->kind][1]);
}

bool catalog_write_source(Lisp *lisp, Buf *out, Str ref)
{
    Definition *definition = environment_definition(lisp, ref);
    bool is_private = definition && definition->kind == DEFINES_PRIVATE;
    if (is_private) {
        component_compile_exports(lisp, definition->component);
        environment_settle(lisp);
    }
    const Compiled *compiled = is_private ? definition->compiled : catalog_export(lisp, ref);
    if (!compiled || compiled->is_unreached)
        return false;
    buf_printf(out, ";; %.*s — visibility: %.*s", STR_ARG(ref),
               STR_ARG(is_private ? STR("private") : compiled->metadata.visibility));
    if (compiled->function.has_rest)
        buf_add_c(out, ", arity: variadic");
    else if (compiled->parameters)
        buf_printf(out, ", arity: %zu", compiled->function.required);
    buf_add_c(out, " (effective)\n");
    write_form(lisp, out, compiled->form);
    return true;
}

static bool mentions(Lisp *lisp, Str text, const char *word)
{
    lisp_scan(lisp, text.len * (1 + strlen(word) / 8));
    return strcasestr(text.ptr ? text.ptr : "", word) != NULL;
}

void catalog_search(Lisp *lisp, Str space, const char *word, Term *refs)
{
    const Environment *environment = environment_of(lisp);
    for (size_t at = 0; environment && at < environment->roster.count; at++) {
        Component *component = &environment->components[at];
        if (space.len && !str_equal(space, component->space))
            continue;
        component_compile_exports(lisp, component);
        environment_settle(lisp);
        for (size_t i = 0; i < component->definition_count; i++) {
            const Compiled *compiled = component->definitions[i].compiled;
            if (component->definitions[i].kind != DEFINES_PRIVATE &&
                (mentions(lisp, compiled->ref, word) || mentions(lisp, compiled->metadata.doc, word)))
                tree_add(lisp, refs, term_string(lisp, compiled->ref), term_nil());
        }
    }
}

/* Nothing is known of what a tool does, so an export that reaches one is never said only to read. */
static Str effect_of(Lisp *lisp, const Compiled *export)
{
    Str declared = export->metadata.effect;
    bool is_doubtful = str_is(declared, "read") && definition_reach(lisp, export->definition).len;
    return declared.len && !is_doubtful ? declared : STR("unknown");
}

static void write_call(Lisp *lisp, Buf *out, const Compiled *export)
{
    buf_add_c(out, export->parameters ? "(" : "");
    buf_add(out, export->ref);
    for (size_t i = 0; export->parameters && i < export->parameters->count; i++) {
        buf_add_char(out, ' ');
        write_form(lisp, out, &export->parameters->items[i]);
    }
    buf_add_c(out, export->parameters ? ")" : "");
}

void catalog_write_doc(Lisp *lisp, Buf *out, const Compiled *export)
{
    buf_add(out, export->ref);
    buf_add_char(out, '\n');
    write_call(lisp, out, export);
    buf_add_c(out, export->metadata.contract.len ? "\n  " : "");
    buf_add(out, export->metadata.contract);
    buf_printf(out, "\n  effect: %s", effect_of(lisp, export).ptr);
    buf_add_c(out, export->metadata.doc.len ? "\n\n  " : "");
    buf_add(out, export->metadata.doc);
}

static void describe_parameters(Lisp *lisp, Term *map, const Compiled *export)
{
    Term names = term_of(TERM_VECTOR);
    for (size_t i = 0; i < export->parameters->count; i++) {
        Buf name = {.budget = lisp->budget};
        write_form(lisp, &name, &export->parameters->items[i]);
        vector_add(lisp, &names, string_from(lisp, &name));
    }
    record_put(lisp, map, "params", names);
    record_put(lisp, map, "arity",
               export->function.has_rest ? term_keyword(lisp, "variadic")
                                         : term_int((int64_t) export->function.required));
}

Term catalog_describe(Lisp *lisp, const Compiled *export)
{
    const Metadata *metadata = &export->metadata;
    Term map = term_of(TERM_MAP);
    Buf call = {.budget = lisp->budget};
    write_call(lisp, &call, export);
    record_put(lisp, &map, "ref", term_string(lisp, export->ref));
    record_put(lisp, &map, "namespace", term_string(lisp, export->definition->component->space));
    record_put(lisp, &map, "symbol", term_string(lisp, export->definition->name));
    record_put(lisp, &map, "kind", term_keyword(lisp, export->parameters ? "function" : "constant"));
    record_put(lisp, &map, "call", string_from(lisp, &call));
    record_put(lisp, &map, "doc", metadata->doc.len ? term_string(lisp, metadata->doc) : term_nil());
    record_put(lisp, &map, "visibility", term_text(lisp, TERM_KEYWORD, metadata->visibility));
    record_put(lisp, &map, "effect", term_text(lisp, TERM_KEYWORD, effect_of(lisp, export)));
    if (metadata->contract.len)
        record_put(lisp, &map, export->parameters ? "signature" : "type",
                   term_string(lisp, metadata->contract));
    if (export->parameters)
        describe_parameters(lisp, &map, export);
    return map;
}
