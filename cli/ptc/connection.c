/* Building `ainl ptc`'s requests. Components are only carried: a confined worker is the first to parse them.
 */
#include "cli/ptc/connection.h"

#include "cli/input.h"
#include "cli/ptc/program.h"
#include "lib/files.h"
#include "lib/manifest_files.h"

static const char *const routes[] = {
    [PTC_RUN_PROGRAMS] = "/ptc/run", [PTC_INSPECT] = "/ptc/inspect", [PTC_ANALYSE] = "/ptc/analysis"};

PtcMode connection_mode(const Invocation *invocation)
{
    return flag_is_on(invocation, FLAG_INSPECT_ONLY) ? PTC_INSPECT
           : flag_is_on(invocation, FLAG_ANALYSIS)   ? PTC_ANALYSE
                                                     : PTC_RUN_PROGRAMS;
}

static void refuse_any(const Invocation *invocation, const FlagId *ids, const char *reason)
{
    for (; *ids != FLAG_NONE; ids++)
        if (flag_value(invocation, *ids))
            options_refuse(&invocation->usage, "--%s %s", flags[*ids].option.name, reason);
}

static void check_flags(Invocation *invocation, PtcMode mode)
{
    static const FlagId suppliers[] = {FLAG_CONTEXT,   FLAG_CONFIG,          FLAG_ENABLE_ADAPTER, FLAG_RECORD,
                                       FLAG_STATE_DIR, FLAG_HTTP_ALLOW_HOST, FLAG_ANALYSIS,       FLAG_NONE};
    if (mode == PTC_INSPECT && flag_value(invocation, FLAG_CONFIG) == getenv(flags[FLAG_CONFIG].variable))
        invocation->given[FLAG_CONFIG].count = 0;
    if (mode == PTC_INSPECT)
        refuse_any(invocation, suppliers,
                   "cannot be used: inspection takes no input, provider or credential");
    else
        refuse_any(invocation, (FlagId[]){FLAG_MISSION, FLAG_PROJECT, FLAG_NONE}, "needs --inspect-only");
    if (invocation->server)
        refuse_any(invocation, (FlagId[]){FLAG_RECORD, FLAG_PROJECT, FLAG_NONE},
                   "cannot be used with --server: only the service's operator can set it");
}

/* A name in the project's file, as a path from the working folder. */
static const char *path_from(Invocation *invocation, const char *project, Str name)
{
    const char *slash = str_starts(name, "/") ? NULL : strrchr(project, '/');
    AUTO_FREE char *path =
        text_format("%.*s%.*s", slash ? (int)(slash + 1 - project) : 0, project, (int)name.len, name.ptr);
    return arena_copy(&invocation->arena, str_from(path)).ptr;
}

/* Of a configuration, only its limits, its profile and its manifest are read. No secret's file is opened. */
static bool read_project(Invocation *invocation, Value settings, const char **manifest, Error *err)
{
    const char *path = flag_value(invocation, FLAG_PROJECT);
    Value project = value_null();
    if (!input_read_json(invocation->heap, path, VALUE_MAP, &project, err))
        return false;
    Str profile = field_text(project, "profile");
    Str installed = field_text(field(project, "ptc"), "manifest");
    field_copy(invocation->heap, settings, project, "limits");
    field_copy(invocation->heap, settings, project, "profile");
    if (memchr(profile.ptr, '/', profile.len) || str_ends(profile, ".json")) {
        AUTO_FREE char *whole = realpath(path_from(invocation, path, profile), NULL);
        if (!whole)
            return error_from_errno(err, "read the profile of %s", path);
        field_set_text(invocation->heap, settings, "profile", whole);
    }
    if (!*manifest && installed.len)
        *manifest = path_from(invocation, path, installed);
    return *manifest || error_set(err, ERR_CONFIG, "%s has no ptc.manifest", path);
}

static bool add_override(const Connection *connection, Error *err)
{
    Heap *heap = connection->invocation.heap;
    const char *path = flag_value(&connection->invocation, FLAG_OVERRIDE);
    Value descriptor = value_null();
    Value source = value_null();
    if (!path)
        return true;
    if (!input_read_json(heap, path, VALUE_MAP, &descriptor, err) ||
        !manifest_read_beneath(heap, path, field_text(descriptor, "path"), CANDIDATE_MAX_BYTES, &source, err))
        return error_set(err, "override_invalid", "override_invalid: %s", err->message);
    map_set_c(heap, descriptor, "source", source);
    map_set_c(heap, connection->body, "override", descriptor);
    return true;
}

static bool add_manifest(const Connection *connection, const char *path, Error *err)
{
    Value manifest = value_null();
    if (path && !manifest_load(connection->invocation.heap, path, &manifest, err))
        return false;
    if (path)
        map_set_c(connection->invocation.heap, connection->body, "manifest", manifest);
    return true;
}

bool connection_open(Connection *connection, const Invocation *invocation, PtcMode mode, const char *manifest,
                     Error *err)
{
    Heap *heap = invocation->heap;
    *connection = (Connection){.invocation = *invocation, .mode = mode};
    Invocation *own = &connection->invocation;
    own->arena = (Arena){.budget = invocation->arena.budget};
    check_flags(own, mode);
    bool records = mode == PTC_ANALYSE || flag_is_on(own, FLAG_RECORD);
    LocalNeeds needs = {
        .ptc = true, .state = records || flag_value(own, FLAG_STATE_DIR), .settings = value_map(heap, 0)};
    if (records)
        field_set_text(heap, field_object(heap, needs.settings, "ptc"), "inspection", "private");
    if ((flag_value(own, FLAG_PROJECT) && !read_project(own, needs.settings, &manifest, err)) ||
        !program_request(own, &connection->body, err) || !add_manifest(connection, manifest, err) ||
        !add_override(connection, err))
        return false;
    field_set_text(heap, connection->body, "mission", flag_value(own, FLAG_MISSION));
    connection->is_open = true;
    return service_open(&connection->service, own, needs, err);
}

void connection_close(Connection *connection)
{
    if (connection->is_open)
        service_close(&connection->service);
    arena_free(&connection->invocation.arena);
}

Value connection_send(const Connection *connection, Value source)
{
    map_set_c(connection->service.heap, connection->body, "lisp", source);
    return service_call(&connection->service, (Request){.method = "POST", .path = routes[connection->mode]},
                        connection->body);
}

/* Empty if it was not sent from here. */
static Str source_of(Value body, Str id)
{
    Str mission = field_text(body, "mission");
    Value override = field(body, "override");
    Value entries = field(manifest_environment(field(body, "manifest"), mission), "components");
    if (str_equal(field_text(field(body, "materialize"), "component_id"), id))
        return field_text(field(body, "materialize"), "source");
    if (str_equal(field_text(override, "component_id"), id) &&
        str_equal(field_text(field(override, "target"), "mission"), mission))
        return field_text(override, "source");
    for (size_t i = 0; i < list_len(entries); i++)
        if (str_equal(field_text(list_at(entries, i), "id"), id))
            return field_text(list_at(entries, i), "source");
    return STR("");
}

void connection_show_failure(const Connection *connection, Value reply, const char *name, Str source)
{
    Str id = field_text(field(reply, "error"), "component");
    AUTO_FREE char *where = text_format("component %.*s", STR_ARG(id));
    program_show_failure(reply, id.len ? where : name,
                         id.len ? str_without_bom(source_of(connection->body, id)) : source);
}
