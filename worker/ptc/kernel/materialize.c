/* Exporting a component, and judging a candidate for its place. Runs in the worker, on a tenant's source. */
#include "worker/ptc/kernel/materialize.h"

#include "worker/ptc/builtins/library.h"
#include "worker/ptc/components/catalog.h"
#include "worker/ptc/convert.h"
#include "worker/ptc/kernel/attach.h"
#include "worker/ptc/kernel/object.h"

static void require_contracts(Lisp *lisp, const Component *component)
{
    for (size_t i = 0; i < component->definition_count; i++) {
        const Definition *definition = &component->definitions[i];
        const Metadata *metadata = &definition->compiled->metadata;
        bool lacks_signature = definition->kind == DEFINES_FUNCTION && !metadata->contract.len;
        lisp_blame(lisp, definition->place);
        if (definition->kind != DEFINES_PRIVATE && str_is(metadata->visibility, "prompt") &&
            (lacks_signature || !metadata->doc.len))
            lisp_fail(lisp, FAULT_CANDIDATE, "%.*s is shown to models, so it needs a %s",
                      STR_ARG(definition->compiled->ref), lacks_signature ? ":signature" : "docstring");
    }
}

/* A map from the name of each export that reaches any capability to the set of them. */
static Term reaches_of(Lisp *lisp, const Component *component)
{
    Term reaches = term_of(TERM_MAP);
    for (size_t i = 0; i < component->definition_count; i++) {
        const Definition *definition = &component->definitions[i];
        Term reach = definition->kind == DEFINES_PRIVATE ? term_nil() : definition_reach(lisp, definition);
        if (reach.len)
            tree_add(lisp, &reaches, term_string(lisp, definition->name), reach);
    }
    return reaches;
}

/* An export may reach what its namesake did; a new one, what any export did. */
static bool was_reached(Lisp *lisp, Component *base, Term before, Term name, Term capability)
{
    const Definition *namesake = component_definition(lisp, base, term_str(name));
    bool is_new = !namesake || namesake->kind == DEFINES_PRIVATE;
    TreeWalk walk;
    tree_walk(&walk, before);
    for (const Pair *pair; (pair = tree_next(&walk)); lisp_work(lisp, 1))
        if ((is_new || str_equal(term_str(pair->key), term_str(name))) &&
            tree_find(lisp, pair->value, capability))
            return true;
    return false;
}

static void refuse_widening(Lisp *lisp, Environment *installed, Component *base, Term after)
{
    environment_attach(lisp, installed);
    component_compile_exports(lisp, base);
    Term before = reaches_of(lisp, base);
    TreeWalk exports;
    TreeWalk capabilities;
    lisp_blame(lisp, (Place){0});
    tree_walk(&exports, after);
    for (const Pair *export; (export = tree_next(&exports));) {
        tree_walk(&capabilities, export->value);
        for (const Pair *capability; (capability = tree_next(&capabilities));)
            if (!was_reached(lisp, base, before, export->key, capability->key))
                lisp_fail_hinting(lisp, FAULT_CANDIDATE, "if that is intended, pass --accept-widened-effect",
                                  "%.*s would newly reach %.*s", STR_ARG(term_str(export->key)),
                                  STR_ARG(term_str(capability->key)));
    }
}

/* The whole environment must still compile. The base need not, unless it has to vouch for a capability. */
static Component *judge(Session *session, Value request, Environment *installed, Component *base)
{
    Lisp *lisp = &session->lisp;
    Environment *proposed = attach_load(session, installed->mission);
    Component *candidate = environment_component(proposed, base->member->id);
    attach_replace(lisp, proposed, candidate, value_str(part_of(request, "source")), FAULT_CANDIDATE);
    environment_attach(lisp, proposed);
    environment_check(lisp);
    environment_settle(lisp);
    require_contracts(lisp, candidate);
    Term reaches = reaches_of(lisp, candidate);
    if (reaches.len && !part_is_true(request, "accept_widened_effect"))
        refuse_widening(lisp, installed, base, reaches);
    return candidate;
}

Term materialize(Session *session)
{
    Lisp *lisp = &session->lisp;
    Value request = session_field(session, "materialize");
    Str id = value_str(part_of(request, "component_id"));
    if (!attach_manifest(session))
        lisp_fail(lisp, FAULT_MANIFEST, "no manifest was sent, and none is installed");
    Environment *installed = attach_load(session, value_str(session_field(session, "mission")));
    Component *base = environment_component(installed, id);
    if (!base)
        lisp_fail(lisp, FAULT_MANIFEST, "the target has no component '%.*s'", STR_ARG(id));
    Component *candidate =
        part_of(request, "source").type == VALUE_STRING ? judge(session, request, installed, base) : NULL;
    Term result = term_of(TERM_MAP);
    record_put(lisp, &result, "base_source_hash", catalog_qualified_hash(lisp, component_hash(lisp, base)));
    if (candidate)
        record_put(lisp, &result, "source_hash",
                   catalog_qualified_hash(lisp, component_hash(lisp, candidate)));
    else
        record_put(lisp, &result, "source", convert_in(lisp, text_of(session, base->source)));
    return result;
}
