/* Finding a helper's folder. Runs in the supervisor. Every path comes from the operator's configuration. */
#include "supervisor/place.h"

#include "lib/files.h"
#include "supervisor/launch.h"

#include <fcntl.h>
#include <sys/stat.h>

/* A later --config replaces an earlier one's. */
static const char *configured_path(const Config *config, Str key)
{
    json_object *documents = json_object_object_get(config->settings, "configs");
    json_object *path = NULL;
    for (size_t i = json_object_array_length(documents); i > 0 && !path; i--)
        path = document_get(json_object_array_get_idx(documents, i - 1), key);
    return json_object_get_string(path);
}

/* The folder is the operator's own, so the helper takes on its owner rather than the other way round. */
static bool open_as_owner(Place *place, const char *path, Error *err)
{
    struct stat folder;
    place->folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (place->folder < 0 || fstat(place->folder, &folder) < 0)
        return error_from_errno(err, "use %s", path);
    place->identity.uid = folder.st_uid;
    place->identity.gid = folder.st_gid;
    return true;
}

static bool open_fs_root(Place *place, const char *path, Error *err)
{
    place->layout = text_format(KEY_FS_ROOT);
    return folder_make(path, err) && open_as_owner(place, path, err);
}

/* SQLite keeps its journal beside the file, so the helper needs the whole folder. */
static bool open_sqlite_db(Place *place, const char *path, Error *err)
{
    AUTO_FREE char *target = realpath(path, NULL);
    path = target ? target : path;
    const char *name = strrchr(path, '/') + 1;
    AUTO_FREE char *folder = text_format("%.*s", (int)(name - path), path);
    place->layout = text_format(KEY_SQLITE_DB "/%s", name);
    return open_as_owner(place, folder, err);
}

static bool is_data_key(const Config *config, Str key)
{
    Str rest = key;
    json_object *known = document_get(config->data_keys, str_cut(&rest, '.'));
    return known && str_equal(document_str(known), key);
}

bool place_open(Place *place, const Config *config, Str name, Error *err)
{
    const char *path = config->has_tenants ? NULL : configured_path(config, name);
    if (path && str_is(name, KEY_FS_ROOT))
        return open_fs_root(place, path, err);
    if (path && str_is(name, KEY_SQLITE_DB))
        return open_sqlite_db(place, path, err);
    if (!is_data_key(config, name) || !config->state_dir)
        return error_set(err, ERR_INTERNAL, "a helper was asked for by a tenant that has been removed");
    AUTO_FREE char *data_key = text_format("%.*s", STR_ARG(name));
    AUTO_FREE char *usual = text_format("%s/tenants", config->state_dir);
    const char *shared = config->shared_folder;
    place->layout = text_format("%s", shared ? "shared_folder" : "");
    place->folder = launch_open_folder(shared ? shared : usual, data_key, &place->identity, err);
    return place->folder >= 0;
}

void place_close(Place *place)
{
    close_fd(&place->folder);
    free(place->layout);
}
