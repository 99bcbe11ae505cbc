/* `ainl tenant`. It edits files and calls no running service. A token is printed once; only its digest is
 * kept. */
#include "cli/commands.h"

#include "cli/fields.h"
#include "cli/manage/remote.h"
#include "cli/manage/tenant_files.h"
#include "cli/output/table.h"
#include "cli/output/terminal.h"
#include "lib/digest.h"
#include "lib/files.h"
#include "lib/uuid.h"
#include "policy/tenant.h"

#define TOKENS "token_sha256" /* Oldest first. */

static const FlagId quota_flags[QUOTA_COUNT] = {
    [QUOTA_CONCURRENT_RUNS] = FLAG_CONCURRENT_RUNS, [QUOTA_RUNS_PER_SECOND] = FLAG_RUNS_PER_SECOND,
    [QUOTA_QUEUED_JOBS] = FLAG_QUEUED_JOBS,         [QUOTA_STORAGE_BYTES] = FLAG_STORAGE_BYTES,
    [QUOTA_JOB_RETENTION_S] = FLAG_JOB_RETENTION_S,
};

static TenantFolder folder_named(const Invocation *invocation)
{
    const char *named = flag_value(invocation, FLAG_TENANTS);
    return (TenantFolder){invocation->heap, named ? named : DEFAULT_TENANTS, -1};
}

static const char *tenant_named(const Invocation *invocation)
{
    if (!name_is_plain(str_from(invocation->operands[0])))
        options_refuse(
            &invocation->usage,
            "a tenant's name is up to %d letters, digits, - and _, and starts with a letter or digit",
            NAME_MAX_BYTES);
    return invocation->operands[0];
}

static ExitStatus fail(const Invocation *invocation, const Error *err)
{
    remote_fail(invocation, err);
    return strcmp(err->code, ERR_NO_TENANT) == 0       ? STATUS_NOT_FOUND
           : strcmp(err->code, ERR_TENANT_EXISTS) == 0 ? STATUS_REFUSED
                                                       : STATUS_FAILED;
}

static void show_token(const Invocation *invocation, Value reply)
{
    (void)invocation;
    terminal_write_lines(stdout, field_text(reply, "token"));
}

/* `token` is NULL if none was made. */
static ExitStatus announce(const Invocation *invocation, const char *token, const char *note)
{
    Value reply = value_map(invocation->heap, 3);
    map_set_c(invocation->heap, reply, "ok", value_bool(true));
    field_set_text(invocation->heap, reply, "tenant", invocation->operands[0]);
    field_set_text(invocation->heap, reply, "token", token);
    remote_finish(invocation, reply, show_token);
    fflush(stdout);
    terminal_say("%s", note);
    terminal_say("the service picks this up on `systemctl reload ainl-supervisor` (SIGHUP)");
    return STATUS_OK;
}

/* The caller frees it. */
static char *add_token(Heap *heap, Value tenant)
{
    char *token = token_new(TENANT_TOKEN_PREFIX);
    Sha256 digest = sha256_of(str_from(token), STR(""));
    field_append(heap, tenant, TOKENS, str_from(digest.hex));
    return token;
}

/* A bad profile would keep the service from starting, so a private supervisor tries it first. */
static bool set_profile(const Invocation *invocation, Value tenant, Error *err)
{
    const char *profile = flag_value(invocation, FLAG_PROFILE);
    if (!profile)
        return true;
    Value health = service_call_once(invocation, (LocalNeeds){0},
                                     (Request){.method = "GET", .path = "/health"}, value_null());
    if (remote_status(health) != STATUS_OK)
        return error_set(err, ERR_CONFIG, "cannot check the profile %s: %.*s", profile,
                         STR_ARG(field_text(health, "error")));
    bool is_file = strchr(profile, '/') || str_ends(str_from(profile), ".json");
    AUTO_FREE char *file = is_file ? realpath(profile, NULL) : NULL;
    field_set_text(invocation->heap, tenant, "profile", is_file ? file : profile);
    return file || !is_file || error_from_errno(err, "find %s", profile);
}

/* Data is stored under the name and `data_id`, so a name that is used again starts with none. */
static bool describe_new(const Invocation *invocation, Value tenant, Error *err)
{
    Heap *heap = invocation->heap;
    Uuid data_id = uuid_new();
    field_set_text(heap, tenant, "data_id", data_id.text);
    flag_put_list(invocation, FLAG_ALLOW_HOST, tenant, "allow_hosts");
    for (Quota quota = 0; quota < QUOTA_COUNT; quota++)
        if (flag_value(invocation, quota_flags[quota]))
            flag_put_count(invocation, quota_flags[quota], field_object(heap, tenant, "quota"),
                           quota_names[quota]);
    return set_profile(invocation, tenant, err);
}

static ExitStatus add(const Invocation *invocation)
{
    const char *name = tenant_named(invocation);
    CLEANUP(tenant_folder_close) TenantFolder folder = folder_named(invocation);
    Value tenant = value_map(invocation->heap, 0);
    AUTO_FREE char *token = add_token(invocation->heap, tenant);
    Error err;
    if (!describe_new(invocation, tenant, &err) || !folder_make(folder.path, &err) ||
        !tenant_folder_open(&folder, &err) || !tenant_file_create(&folder, name, tenant, &err))
        return fail(invocation, &err);
    return announce(invocation, token, "keep this token: it cannot be shown again");
}

static bool read_for_change(TenantFolder *folder, const char *name, Value *tenant, Error *err)
{
    if (!tenant_folder_open(folder, err) || !tenant_file_read(folder, name, tenant, err))
        return false;
    return !map_find(*tenant, STR(TOKENS)) || field(*tenant, TOKENS).type == VALUE_LIST ||
           error_set(err, ERR_CONFIG, "%s/%s.json: " TOKENS " must be a list", folder->path, name);
}

static void keep_newest_token(Heap *heap, Value tenant)
{
    Value digests = field(tenant, TOKENS);
    Value newest = list_at(digests, list_len(digests) - 1);
    map_set_c(heap, tenant, TOKENS, list_of(heap, &newest, min_size(list_len(digests), 1)));
}

static ExitStatus change_tokens(const Invocation *invocation, bool adds, bool retires, const char *note)
{
    const char *name = tenant_named(invocation);
    CLEANUP(tenant_folder_close) TenantFolder folder = folder_named(invocation);
    Value tenant = value_null();
    Error err;
    if (!read_for_change(&folder, name, &tenant, &err))
        return fail(invocation, &err);
    AUTO_FREE char *token = adds ? add_token(invocation->heap, tenant) : NULL;
    if (retires)
        keep_newest_token(invocation->heap, tenant);
    return tenant_file_replace(&folder, name, tenant, &err) ? announce(invocation, token, note)
                                                            : fail(invocation, &err);
}

static ExitStatus rotate(const Invocation *invocation)
{
    bool retires = flag_is_on(invocation, FLAG_RETIRE);
    return change_tokens(invocation, true, retires,
                         retires ? "keep this token: it cannot be shown again, and is now the only one"
                                 : "keep this token: it cannot be shown again; the old ones work until "
                                   "`ainl tenant retire`");
}

static ExitStatus retire(const Invocation *invocation)
{
    return change_tokens(invocation, false, true, "only the newest token is left");
}

static ExitStatus remove_tenant(const Invocation *invocation)
{
    const char *name = tenant_named(invocation);
    CLEANUP(tenant_folder_close) TenantFolder folder = folder_named(invocation);
    Str data_id = STR("");
    Error err;
    if (!tenant_folder_open(&folder, &err) || !tenant_file_remove(&folder, name, &data_id, &err))
        return fail(invocation, &err);
    AUTO_FREE char *note =
        data_id.len
            ? text_format("its data stays on disk, and only this name with the data_id %.*s can reach it",
                          STR_ARG(data_id))
            : text_format("its data stays on disk, and no tenant can reach it while %s.removed exists", name);
    return announce(invocation, NULL, note);
}

/* It leaves out `env` and `secrets`. A file that cannot be read is listed with the reason. */
static Value summarise(const TenantFolder *folder, Str name)
{
    static const char *const shown[] = {"profile", "allow_hosts", "quota", "data_id"};
    Heap *heap = folder->heap;
    AUTO_FREE char *stem = must(strndup(name.ptr, name.len));
    Value summary = value_map(heap, 0);
    Value tenant = value_null();
    Error err;
    field_set_text(heap, summary, "name", stem);
    if (!tenant_file_read(folder, stem, &tenant, &err)) {
        terminal_say("%s", err.message);
        field_set_text(heap, summary, "error", err.message);
        return summary;
    }
    map_set_c(heap, summary, "tokens", value_int((int64_t)list_len(field(tenant, TOKENS))));
    for (size_t i = 0; i < COUNT_OF(shown); i++)
        field_copy(heap, summary, tenant, shown[i]);
    return summary;
}

static void show_list(const Invocation *invocation, Value reply)
{
    (void)invocation;
    static const Column columns[] = {{"NAME", "name"},
                                     {"TOKENS", "tokens"},
                                     {"PROFILE", "profile"},
                                     {"HOSTS", "allow_hosts"},
                                     {"QUOTA", "quota"}};
    table_print(columns, COUNT_OF(columns), field(reply, "tenants"));
}

static ExitStatus list(const Invocation *invocation)
{
    Heap *heap = invocation->heap;
    CLEANUP(tenant_folder_close) TenantFolder folder = folder_named(invocation);
    Value names = value_null();
    Error err;
    if (!tenant_folder_open(&folder, &err) || !tenant_folder_names(&folder, &names, &err))
        return fail(invocation, &err);
    Value tenants = value_list(heap, list_len(names));
    bool all_read = true;
    for (size_t i = 0; i < list_len(names); i++) {
        tenants = list_append(heap, tenants, summarise(&folder, value_str(list_at(names, i))));
        all_read &= !map_find(list_at(tenants, i), STR("error"));
    }
    Value reply = value_map(heap, 1);
    map_set_c(heap, reply, "tenants", tenants);
    remote_finish(invocation, reply, show_list);
    return status_of(all_read);
}

/* clang-format off */
const Command tenant_commands[] = {
    {"add", "NAME", "Add a tenant, and print its token.", add, FLAGS_TENANT,
        .own_flags = {FLAG_JSON, FLAG_TENANTS, FLAG_PROFILE}},
    {"list", "", "List the tenants.", list, .own_flags = {FLAG_JSON, FLAG_TENANTS}},
    {"rotate", "NAME", "Give a tenant one more token, and print it.", rotate,
        .own_flags = {FLAG_JSON, FLAG_TENANTS, FLAG_RETIRE}},
    {"retire", "NAME", "Drop all but a tenant's newest token.", retire, .own_flags = {FLAG_JSON, FLAG_TENANTS}},
    {"remove", "NAME", "Remove a tenant.", remove_tenant, .own_flags = {FLAG_JSON, FLAG_TENANTS}},
    {0},
};
/* clang-format on */
