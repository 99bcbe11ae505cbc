/* Reading secrets from their files. Runs in the supervisor. No message here quotes a secret. */
#include "supervisor/config_secrets.h"

#include "supervisor/config_files.h"

#include <ctype.h>

/* A shorter one would be found in innocent replies. */
enum { SECRET_MIN_BYTES = 8, SECRET_MAX_BYTES = 8192 };

static bool is_sendable(Str value)
{
    for (size_t i = 0; i < value.len; i++)
        if (!isprint((unsigned char)value.ptr[i]))
            return false;
    return value.len >= SECRET_MIN_BYTES && value.len <= SECRET_MAX_BYTES;
}

static void check_keys(json_object *secret, const char *name, const char *path)
{
    if (!json_object_is_type(secret, json_type_object) || !json_object_object_get(secret, "origin"))
        fatal("%s: secret %s must be an object with a file and an origin", path, name);
    json_object_object_foreach (secret, key, value) {
        Str word = str_from(key);
        if (!str_is(word, "file") && !str_is(word, "origin") && !str_is(word, "header") &&
            !str_is(word, "prefix"))
            fatal("%s: secret %s: unknown key '%s'", path, name, key);
        if (!json_object_is_type(value, json_type_string))
            fatal("%s: secret %s: %s must be a string", path, name, key);
    }
}

static void read_secret(json_object *secret, const char *name, const char *path)
{
    check_keys(secret, name, path);
    AUTO_BUF Buf contents =
        config_file_beside(path, "a secret's file", json_object_object_get(secret, "file"));
    Str value = str_trim(str_without_bom(buf_str(&contents)));
    if (!is_sendable(value))
        fatal("%s: secret %s: its file must hold one line of %d to %d ASCII characters", path, name,
              SECRET_MIN_BYTES, SECRET_MAX_BYTES);
    document_set_text(secret, "value", value);
    if (!json_object_object_get(secret, "header"))
        document_set_text(secret, "header", STR("Authorization"));
}

void config_secrets_take(Config *config, json_object *document, const char *path, const char *owner)
{
    json_object *secrets = NULL;
    if (!json_object_object_get_ex(document, "secrets", &secrets))
        return;
    if (!json_object_is_type(secrets, json_type_object))
        fatal("%s: secrets must be a JSON object", path);
    json_object_object_foreach (secrets, name, secret) {
        read_secret(secret, name, path);
    }
    json_object *all = json_object_object_get(json_object_object_get(config->settings, "broker"), "secrets");
    document_set(all, owner, json_object_get(secrets));
    json_object_object_del(document, "secrets");
}
