/* Help for a program, from the same rows that run the builtins and check the special forms; and from
 * the attached components. */
#include "lib/utf8.h"
#include "worker/ptc/builtins/library.h"
#include "worker/ptc/components/catalog.h"

#include <ctype.h>

static Str expect_reference(Lisp *lisp, Term term)
{
    if (term.type == TERM_BUILTIN)
        return str_from(term.builtin->usage.name);
    return term_str(expect_type(lisp, term, IS_STRING | 1 << TERM_SYMBOL | 1 << TERM_VAR,
                                "a name, as a string or a symbol"));
}

static const Usage *usage_named(Lisp *lisp, Str name)
{
    Term value = library_value(lisp, name);
    if (value.type == TERM_BUILTIN)
        return &value.builtin->usage;
    const Usage *usage = NULL;
    for (size_t i = 0; (usage = library_usage(i)) && !usage_is(usage, library_unprefixed(name)); i++)
        lisp_work(lisp, i / 16);
    return usage;
}

static Term doc(Lisp *lisp, Args args)
{
    Str name = expect_reference(lisp, args.at[0]);
    const Usage *usage = usage_named(lisp, name);
    const Compiled *export = usage ? NULL : catalog_export(lisp, name);
    AUTO_BUF Buf text = {.budget = lisp->budget};
    if (export) {
        catalog_write_doc(lisp, &text, export);
    } else if (usage) {
        usage_write(&text, usage, "\n");
        buf_printf(&text, "\n  %s", usage->help);
    } else {
        buf_printf(&text, "No documentation found for \"%.*s\".",
                   (int)utf8_prefix(name, PRINT_MAX_CHARACTERS).len, name.ptr);
    }
    lisp_print(lisp, buf_str(&text));
    return term_nil();
}

static Term source(Lisp *lisp, Args args)
{
    Str name = utf8_prefix(expect_reference(lisp, args.at[0]), PRINT_MAX_CHARACTERS);
    AUTO_BUF Buf text = {.budget = lisp->budget};
    if (!catalog_write_source(lisp, &text, name))
        buf_printf(&text, "No source available for \"%.*s\".", (int)name.len, name.ptr);
    lisp_print(lisp, buf_str(&text));
    return term_nil();
}

static Term export_meta(Lisp *lisp, Args args)
{
    const Compiled *export = catalog_export(lisp, expect_reference(lisp, args.at[0]));
    return export ? catalog_describe(lisp, export) : term_nil();
}

static Term apropos(Lisp *lisp, Args args)
{
    char word[128];
    Term *names = lisp_hold(lisp, term_of(TERM_SET));
    const Usage *usage = NULL;
    bool is_short = str_to_c(expect_str(lisp, args.at[0]), word, sizeof word);
    if (is_short)
        catalog_search(lisp, STR(""), word, names);
    for (size_t i = 0; is_short && (usage = library_usage(i)); i++) {
        lisp_work(lisp, 32);
        if (strcasestr(usage->name, word) || (isalpha((uint8_t)word[0]) && strcasestr(usage->help, word)))
            tree_add(lisp, names, term_string(lisp, str_from(usage->name)), term_nil());
    }
    return items_of(lisp, *names);
}

/* Without an argument, the components' namespaces, or else the builtins'; with one, the names in it. */
static Term dir(Lisp *lisp, Args args)
{
    Str wanted = args.count ? expect_reference(lisp, args.at[0]) : STR("");
    Term *names = lisp_hold(lisp, term_of(TERM_SET));
    const Usage *usage = NULL;
    const Environment *environment = environment_of(lisp);
    if (wanted.len)
        catalog_search(lisp, wanted, "", names);
    for (size_t i = 0; environment && !args.count && i < environment->roster.count; i++)
        tree_add(lisp, names, term_string(lisp, environment->components[i].space), term_nil());
    for (size_t i = 0; (args.count || !environment) && (usage = library_usage(i)); i++) {
        Str rest = str_from(usage->name);
        Str space = str_cut(&rest, '/');
        lisp_work(lisp, 32);
        if (rest.len && (args.count == 0 || str_equal(space, wanted)))
            tree_add(lisp, names, term_string(lisp, args.count ? str_from(usage->name) : space), term_nil());
    }
    return items_of(lisp, *names);
}

bool library_takes_reference(const Builtin *builtin)
{
    return builtin->run == doc || builtin->run == source || builtin->run == export_meta ||
           builtin->run == dir;
}

const Builtin introspection_builtins[] = {
    {{"doc", 1, 1, "ref", "Prints how a name is called, and what it does."}, doc, 0},
    {{"apropos", 1, 1, "word", "The names that hold the word, or whose description does."}, apropos, 0},
    {{"dir", 0, 1, "namespace?", "The namespaces, or the names in one."}, dir, 0},
    {{"source", 1, 1, "ref", "Prints a component's definition."}, source, 0},
    {{"export-meta", 1, 1, "ref", "A map that describes a component's export, or nil."}, export_meta, 0},
    {{"components", 0, 0, "", "The ids of the attached components, dependencies first."},
     catalog_components,
     0},
    {{"component", 1, 1, "id", "An attached component's source, hash and dependencies, or nil."},
     catalog_component,
     0},
    {.run = NULL},
};
