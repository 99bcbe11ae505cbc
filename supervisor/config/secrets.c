/* Reading secrets from their files. Runs in the supervisor. No message here quotes a secret. */
#include "supervisor/config/secrets.h"

#include "lib/files.h"
#include "supervisor/config/files.h"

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

/* `keys` are all that it may have, between spaces. The first two it must have. */
static void check_keys(json_object *object, const char *keys, const char *what, const char *path)
{
    if (!json_object_is_type(object, json_type_object))
        fatal("%s: %s must be a JSON object", path, what);
    int known = 0;
    int index = 0;
    for (Str rest = str_from(keys); rest.len; index++) {
        Str word = str_cut(&rest, ' ');
        AUTO_FREE char *key = text_format("%.*s", STR_ARG(word));
        json_object *value = json_object_object_get(object, key);
        if ((value || index < 2) && !json_object_is_type(value, json_type_string))
            fatal("%s: %s: %s must be a string", path, what, key);
        known += value != NULL;
    }
    if (known != json_object_object_length(object))
        fatal("%s: %s has an unknown key; its keys are: %s", path, what, keys);
}

static void read_value(json_object *into, json_object *file, const char *what, const char *path)
{
    AUTO_BUF Buf contents = config_file_beside(path, what, file);
    Str value = str_trim(str_without_bom(buf_str(&contents)));
    if (!is_sendable(value))
        fatal("%s: %s: its file must hold one line of %d to %d ASCII characters", path, what,
              SECRET_MIN_BYTES, SECRET_MAX_BYTES);
    document_set_text(into, "value", value);
}

static void read_secret(json_object *secret, const char *name, const char *path)
{
    AUTO_FREE char *what = text_format("secret %s", name);
    check_keys(secret, "file origin header prefix", what, path);
    const char *origin = document_str(json_object_object_get(secret, "origin")).ptr;
    const char *rest = strstr(origin, "//") ? strpbrk(strstr(origin, "//") + 2, "/?#") : NULL;
    if (rest && strcmp(rest, "/") != 0)
        fatal("%s: %s: its origin has a path, but a secret goes to every path of its host", path, what);
    read_value(secret, json_object_object_get(secret, "file"), what, path);
    if (!json_object_object_get(secret, "header"))
        document_set_text(secret, "header", STR("Authorization"));
}

void config_model_take(Config *config, json_object *document, const char *path)
{
    json_object *model = NULL;
    if (!json_object_object_get_ex(document, "llm", &model))
        return;
    check_keys(model, "url model key_file", "llm", path);
    json_object *key_file = json_object_object_get(model, "key_file");
    if (key_file) {
        json_object *key =
            document_set(document_set(model, "secrets", document_new()), "llm.key_file", document_new());
        read_value(key, key_file, "llm.key_file", path);
        document_set(key, "origin", json_object_get(json_object_object_get(model, "url")));
        document_set_text(key, "header", STR("Authorization"));
        document_set_text(key, "prefix", STR("Bearer "));
    }
    document_set(json_object_object_get(config->settings, "broker"), "llm", json_object_get(model));
    json_object_object_del(document, "llm");
}

void config_secrets_take(Config *config, json_object *document, const char *path, const char *owner)
{
    json_object *secrets = NULL;
    if (!json_object_object_get_ex(document, "secrets", &secrets))
        return;
    if (!json_object_is_type(secrets, json_type_object))
        fatal("%s: secrets must be a JSON object", path);
    json_object *all = json_object_object_get(json_object_object_get(config->settings, "broker"), "secrets");
    json_object *owned = json_object_object_get(all, owner);
    owned = owned ? owned : document_set(all, owner, document_new());
    json_object_object_foreach (secrets, name, secret) {
        read_secret(secret, name, path);
        document_set(owned, name, json_object_get(secret));
    }
    json_object_object_del(document, "secrets");
}
