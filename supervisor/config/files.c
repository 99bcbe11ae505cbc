/* Finding and reading configuration files and profiles. Runs in the supervisor. */
#include "supervisor/config/files.h"

#include "lib/embedded.h"
#include "lib/files.h"
#include "policy/profile.h"

#define CREDENTIAL_PREFIX "credential:"

extern const EmbeddedFile embedded_profiles[];

static json_object *parse(Str text, const char *path)
{
    Error err;
    json_object *document = document_parse(text, &err);
    if (!document)
        fatal("%s: %s", path, err.message);
    return document;
}

char *config_path_beside(const char *beside, const char *name)
{
    if (str_starts(str_from(name), CREDENTIAL_PREFIX)) {
        const char *folder = config_variable("CREDENTIALS_DIRECTORY");
        if (!folder)
            fatal("%s: the service has no credentials; give it one with systemd's LoadCredential=", name);
        return text_format("%s/%s", folder, name + strlen(CREDENTIAL_PREFIX));
    }
    const char *slash = beside && name[0] != '/' ? strrchr(beside, '/') : NULL;
    return text_format("%.*s%s", slash ? (int)(slash + 1 - beside) : 0, slash ? beside : "", name);
}

Buf config_file_bytes(const char *name, const char *beside)
{
    AUTO_FREE char *path = config_path_beside(beside, name);
    Buf contents = {0};
    Error err;
    if (!file_read(path, 4 * MIB, &contents, &err))
        fatal("%s", err.message);
    return contents;
}

json_object *config_file_read(const char *path)
{
    AUTO_BUF Buf text = config_file_bytes(path, NULL);
    return parse(buf_str(&text), path);
}

Buf config_file_beside(const char *beside, const char *key, json_object *name)
{
    if (document_str(name).len == 0)
        fatal("%s: %s must be a file's name", beside, key);
    return config_file_bytes(document_str(name).ptr, beside);
}

static json_object *built_in_profile(const char *name, const char *beside)
{
    AUTO_BUF Buf known = {0};
    for (const EmbeddedFile *file = embedded_profiles; file->path; file++) {
        Str stem = str_slice(str_from(file->path), strlen("profiles/"), strlen(file->path) - strlen(".json"));
        if (str_is(stem, name))
            return parse(file->contents, file->path);
        buf_printf(&known, "%.*s, ", STR_ARG(stem));
    }
    fatal("%s%sunknown profile '%s'; use one of %.*sor a .json file", beside ? beside : "",
          beside ? ": " : "", name, (int)known.len, known.ptr);
}

json_object *config_file_profile(const char *name, const char *beside)
{
    if (!strchr(name, '/') && !str_ends(str_from(name), ".json"))
        return built_in_profile(name, beside);
    AUTO_FREE char *path = config_path_beside(beside, name);
    json_object *profile = config_file_read(path);
    Grant trial = grant_open();
    Error err;
    if (!profile_apply(&trial, profile, &err))
        fatal("%s: %s", path, err.message);
    return profile;
}

void config_file_apply(Tenant *tenant, json_object *document, const char *path)
{
    json_object *profile = json_object_object_get(document, "profile");
    if (json_object_is_type(profile, json_type_string))
        document_set(document, "profile", config_file_profile(json_object_get_string(profile), path));
    Error err;
    if (!tenant_apply(tenant, document, &err))
        fatal("%s: %s", path, err.message);
}

char *config_absolute_path(const char *path)
{
    AUTO_FREE char *here = path[0] == '/' ? NULL : must(getcwd(NULL, 0));
    return text_format("%s%s%s", here ? here : "", here ? "/" : "", path);
}

const char *config_variable(const char *name)
{
    const char *value = getenv(name);
    return value && value[0] ? value : NULL;
}
