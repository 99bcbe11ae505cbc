/* Attaching a manifest's environment, and verifying an override. Runs in the worker, on a tenant's request.
 */
#include "worker/ptc/kernel/attach.h"

#include "worker/ptc/builtins/library.h"
#include "worker/ptc/kernel/journal.h"
#include "worker/ptc/kernel/object.h"

/* Up to this size, compiling the whole of a request's own environment costs a few milliseconds. */
#define CHECKED_UNASKED_MAX_BYTES (128 * KIB)

bool attach_manifest(Session *session)
{
    Host *host = session->host;
    Error err;
    session->manifest = session_field(session, "manifest");
    bool is_installed =
        session->manifest.type == VALUE_NULL && host->has_manifest && host->role != LISP_ANALYSIS;
    if (is_installed &&
        !session_call(session, "ptc_runner", "MANIFEST", value_null(), &session->manifest, &err))
        lisp_fail(&session->lisp, FAULT_KERNEL, "the installed manifest cannot be had: %s", err.message);
    if (session->manifest.type != VALUE_NULL && !is_installed &&
        !manifest_check(session->manifest, "source", &err))
        lisp_fail(&session->lisp, FAULT_MANIFEST, "%s", err.message);
    return session->manifest.type != VALUE_NULL;
}

static Str target_of(const Session *session)
{
    return value_str(part_of(part_of(session_field(session, "override"), "target"), "mission"));
}

Value attach_override_for(const Session *session, Str mission)
{
    return str_equal(target_of(session), mission) ? session_field(session, "override") : value_null();
}

static size_t source_bytes(const Environment *environment)
{
    size_t bytes = 0;
    for (size_t i = 0; i < environment->roster.count; i++)
        bytes += environment->components[i].source.len;
    return bytes;
}

void attach_replace(Lisp *lisp, Environment *environment, Component *component, Str source, FaultKind kind)
{
    component->source = source;
    component->hash = (Sha256){0};
    if (source.len > CANDIDATE_MAX_BYTES)
        lisp_fail(lisp, kind, "the candidate has more than %d bytes", CANDIDATE_MAX_BYTES);
    if (source_bytes(environment) > ENVIRONMENT_MAX_BYTES)
        lisp_fail(lisp, kind, "with the candidate, the components have more than %d bytes of source",
                  ENVIRONMENT_MAX_BYTES);
}

static void verify_hash(Lisp *lisp, Value override, const char *key, Component *component, const char *whose)
{
    Str given = value_str(part_of(override, key));
    if (!str_starts(given, "sha256:") ||
        !str_equal(str_skip(given, strlen("sha256:")), component_hash(lisp, component)))
        lisp_fail(lisp, FAULT_OVERRIDE, "%s is not that of the %s source, sha256:%s", key, whose,
                  component->hash.hex);
}

Environment *attach_load(Session *session, Str mission)
{
    Lisp *lisp = &session->lisp;
    if (manifest_environment(session->manifest, mission).type == VALUE_NULL)
        lisp_fail(lisp, FAULT_MANIFEST, "the manifest has no mission '%.*s'", STR_ARG(mission));
    Environment *environment = environment_new(lisp, session->manifest, mission);
    Value override = attach_override_for(session, mission);
    if (override.type == VALUE_NULL)
        return environment;
    Str id = value_str(part_of(override, "component_id"));
    Component *component = environment_component(environment, id);
    if (!component)
        lisp_fail(lisp, FAULT_OVERRIDE, "the target has no component '%.*s'", STR_ARG(id));
    verify_hash(lisp, override, "base_source_hash", component, "installed");
    attach_replace(lisp, environment, component, value_str(part_of(override, "source")), FAULT_OVERRIDE);
    verify_hash(lisp, override, "source_hash", component, "candidate's");
    return environment;
}

/* Before anything runs, even if it is for a mission that the run may never enter. */
static void verify_override(Session *session)
{
    Str mission = target_of(session);
    Str kind = value_str(part_of(part_of(session_field(session, "override"), "target"), "environment"));
    if (!str_is(kind, mission.len ? "mission" : "workflow") ||
        manifest_environment(session->manifest, mission).type == VALUE_NULL)
        lisp_fail(&session->lisp, FAULT_OVERRIDE, "the target must be the workflow, or one of the missions");
    if (mission.len)
        attach_load(session, mission);
}

Value attach_mission_tools(Session *session, Str mission)
{
    Value listed = part_of(manifest_environment(session->manifest, mission), "providers");
    Value tools = value_list(&session->host->heap, 0);
    for (size_t i = 0; i < list_len(session->host->tools); i++) {
        lisp_work(&session->lisp, list_len(listed));
        if (list_has_text(listed, value_str(list_at(session->host->tools, i))))
            tools = list_append(&session->host->heap, tools, list_at(session->host->tools, i));
    }
    return tools;
}

/* A mission has its own data and tools in place of the request's. The workflow's input is a default. */
static void furnish(Session *session, Str mission)
{
    Lisp *lisp = &session->lisp;
    Value input = part_of(session->manifest, "input");
    Term key = term_string(lisp, STR("input"));
    if (mission.len) {
        lisp->roots.context =
            session_import_data(session, part_of(manifest_environment(session->manifest, mission), "data"));
        lisp->refuses_missing_data = true;
        session_grant_tools(session, attach_mission_tools(session, mission));
    } else if (session->host->role != LISP_INSPECT && input.type == VALUE_MAP &&
               !tree_find(lisp, lisp->roots.context, key)) {
        tree_put(lisp, &lisp->roots.context, key,
                 lookup_key(lisp, session_import_data(session, input), term_string(lisp, STR("value"))));
    }
}

static bool wants_check(const Session *session, const Environment *environment)
{
    if (session_field(session, "check").type == VALUE_BOOL)
        return session_field(session, "check").boolean;
    return session->host->role == LISP_INSPECT || (session_field(session, "manifest").type != VALUE_NULL &&
                                                   source_bytes(environment) <= CHECKED_UNASKED_MAX_BYTES);
}

void attach_environment(Lisp *lisp)
{
    Session *session = session_of(lisp);
    Str mission = value_str(session_field(session, "mission"));
    lisp_blame(lisp, (Place){0});
    if (!attach_manifest(session))
        return;
    if (session_field(session, "override").type != VALUE_NULL)
        verify_override(session);
    Environment *environment = attach_load(session, mission);
    furnish(session, mission);
    journal_start(session, environment);
    environment_attach(lisp, environment);
    if (wants_check(session, environment))
        environment_check(lisp);
}

Value attach_entry_program(Session *session)
{
    Lisp *lisp = &session->lisp;
    Str entry = value_str(part_of(manifest_environment(session->manifest, STR("")), "entry"));
    const Definition *definition = environment_definition(lisp, entry);
    lisp_blame(lisp, (Place){0});
    if (!definition || definition->kind != DEFINES_FUNCTION)
        lisp_fail(lisp, FAULT_MANIFEST, "the workflow's entry '%.*s' is not an exported function",
                  STR_ARG(entry));
    Heap *heap = &session->host->heap;
    return string_append(heap, string_append(heap, word_of(session, "("), entry), STR(" data/input)"));
}
