/* Checking manifests. Runs in the worker on a tenant's, and in the supervisor and `ainl` on their user's. */
#include "lib/manifest.h"

#include "lib/sort.h"

#include <stdio.h>

enum { ID_MAX_BYTES = 128, WHERE_SIZE = 2 * ID_MAX_BYTES };

static const struct {
    const char *name;
    int64_t usual, most;
} limits[MANIFEST_LIMIT_COUNT] = {
    [MANIFEST_RESULT_BYTES] = {"terminal_result_bytes", 1000000, 16000000},
    [MANIFEST_PROGRAM_BYTES] = {"subordinate_source_bytes", 131072, 1000000},
    [MANIFEST_EVALUATIONS] = {"subordinate_evaluations", 256, 1000},
    [MANIFEST_EVALUATION_MS] = {"evaluation_timeout_ms", 30000, INT32_MAX},
};

/* A table of them ends with an empty row. */
typedef struct {
    const char *name;
    ValueType type; /* VALUE_NULL for any. */
    bool is_required;
} Key;

static Value member(Value map, const char *key)
{
    return map_get(map, str_from(key));
}

static bool check_keys(Value map, const char *where, const Key *keys, Error *err)
{
    if (map.type != VALUE_MAP)
        return error_set(err, ERR_MANIFEST, "%s must be an object", where);
    for (size_t i = 0; i < map_len(map); i++) {
        Entry entry = map_at(map, i);
        const Key *key = keys;
        while (key->name && !str_is(value_str(entry.key), key->name))
            key++;
        if (!key->name)
            return error_set(err, ERR_MANIFEST, "%s has the unknown key '%.*s'", where,
                             STR_ARG(value_str(entry.key)));
        if (key->type != VALUE_NULL && entry.value.type != key->type)
            return error_set(err, ERR_MANIFEST, "%s: '%s' must be of type %s", where, key->name,
                             value_type_name((Value){.type = key->type}));
    }
    for (const Key *key = keys; key->name; key++)
        if (key->is_required && !map_find(map, str_from(key->name)))
            return error_set(err, ERR_MANIFEST, "%s needs '%s'", where, key->name);
    return true;
}

static bool check_id(Str id, const char *what, Error *err)
{
    bool ok = id.len && id.len <= ID_MAX_BYTES && id.ptr[0] >= 'a' && id.ptr[0] <= 'z';
    for (size_t i = 0; ok && i < id.len; i++)
        ok = id.ptr[i] && strchr("abcdefghijklmnopqrstuvwxyz0123456789._-", id.ptr[i]);
    return ok || error_set(err, ERR_MANIFEST, "the %s '%.*s' must match [a-z][a-z0-9._-]{0,127}", what,
                           STR_ARG(id));
}

static bool check_texts(Value map, const char *key, const char *where, Error *err)
{
    for (size_t i = 0; i < list_len(member(map, key)); i++)
        if (list_at(member(map, key), i).type != VALUE_STRING)
            return error_set(err, ERR_MANIFEST, "%s: '%s' must be a list of strings", where, key);
    return true;
}

static Str id_of(Value entry)
{
    return value_str(member(entry, map_find(entry, STR("library")) ? "library" : "id"));
}

static bool check_entry(Value entry, size_t index, const char *text_key, Error *err)
{
    static const Key shipped[] = {{"library", VALUE_STRING, true}, {0}};
    const Key own[] = {
        {"id", VALUE_STRING, true}, {text_key, VALUE_STRING, true}, {"dependencies", VALUE_LIST, false}, {0}};
    char where[WHERE_SIZE];
    snprintf(where, sizeof where, "component %zu", index + 1);
    return check_keys(entry, where, map_find(entry, STR("library")) ? shipped : own, err) &&
           check_id(id_of(entry), "id", err) && check_texts(entry, "dependencies", where, err);
}

static int compare_ids(const void *a, const void *b, Budget *budget)
{
    (void)budget;
    return str_compare(((const Member *)a)->id, ((const Member *)b)->id);
}

static size_t position_of(const Roster *roster, Str id)
{
    size_t at = 0;
    while (at < roster->count && !str_equal(roster->at[at].id, id))
        at++;
    return at;
}

static bool link_members(Roster *roster, Error *err)
{
    size_t edges = 0;
    for (Member *from = roster->at; from < roster->at + roster->count; from++) {
        Value wanted = member(from->entry, "dependencies");
        if ((edges += list_len(wanted)) > DEPENDENCIES_MAX)
            return error_set(err, ERR_MANIFEST, "there are more than %d dependencies", DEPENDENCIES_MAX);
        for (size_t i = 0; i < list_len(wanted); i++) {
            Str id = value_str(list_at(wanted, i));
            size_t to = position_of(roster, id);
            if (to == roster->count || from->depends_on[to])
                return error_set(err, ERR_MANIFEST, "'%.*s' depends on '%.*s'%s", STR_ARG(from->id),
                                 STR_ARG(id), to == roster->count ? ", which is missing" : " twice");
            from->depends_on[to] = true;
        }
    }
    return true;
}

/* The first dependency that has not been placed, or the count. */
static size_t awaited_by(const Roster *roster, size_t at, const bool *placed)
{
    size_t to = 0;
    while (to < roster->count && (placed[to] || !roster->at[at].depends_on[to]))
        to++;
    return to;
}

/* Every member that is left awaits another, so a walk of that many steps ends inside a cycle. */
static bool refuse_cycle(const Roster *roster, const bool *placed, Error *err)
{
    size_t start = 0;
    while (placed[start])
        start++;
    for (size_t i = 0; i < roster->count; i++)
        start = awaited_by(roster, start, placed);
    error_set(err, ERR_MANIFEST, "the dependencies form a cycle: %.*s", STR_ARG(roster->at[start].id));
    size_t at = start;
    do {
        at = awaited_by(roster, at, placed);
        error_set(err, ERR_MANIFEST, "%s -> %.*s", err->message, STR_ARG(roster->at[at].id));
    } while (at != start);
    return false;
}

static bool freeze(const Roster *by_id, Roster *frozen, Error *err)
{
    bool placed[COMPONENTS_MAX] = {0};
    for (frozen->count = 0; frozen->count < by_id->count; frozen->count++) {
        size_t next = 0;
        while (next < by_id->count && (placed[next] || awaited_by(by_id, next, placed) < by_id->count))
            next++;
        if (next == by_id->count)
            return refuse_cycle(by_id, placed, err);
        placed[next] = true;
        frozen->at[frozen->count] = (Member){.id = by_id->at[next].id, .entry = by_id->at[next].entry};
    }
    return link_members(frozen, err);
}

bool manifest_order(Value environment, Roster *roster, Error *err)
{
    Value entries = member(environment, "components");
    Roster by_id;
    if ((by_id.count = list_len(entries)) > COMPONENTS_MAX)
        return error_set(err, ERR_MANIFEST, "there are more than %d components", COMPONENTS_MAX);
    for (size_t i = 0; i < by_id.count; i++)
        by_id.at[i] = (Member){.id = id_of(list_at(entries, i)), .entry = list_at(entries, i)};
    if (!sort_stable(by_id.at, by_id.count, sizeof *by_id.at, compare_ids, NULL))
        return error_set(err, ERR_MANIFEST, "out of memory");
    for (size_t i = 1; i < by_id.count; i++)
        if (str_equal(by_id.at[i - 1].id, by_id.at[i].id))
            return error_set(err, ERR_MANIFEST, "the id '%.*s' is repeated", STR_ARG(by_id.at[i].id));
    return link_members(&by_id, err) && freeze(&by_id, roster, err);
}

static bool check_components(Value environment, const char *text_key, size_t *total_bytes, Error *err)
{
    Value entries = member(environment, "components");
    size_t bytes = 0;
    for (size_t i = 0; i < list_len(entries); i++) {
        if (!check_entry(list_at(entries, i), i, text_key, err))
            return false;
        bytes += member(list_at(entries, i), "source").len;
    }
    if (bytes > ENVIRONMENT_MAX_BYTES)
        return error_set(err, ERR_MANIFEST, "the components have more than %d bytes of source",
                         ENVIRONMENT_MAX_BYTES);
    if ((*total_bytes += bytes) > MANIFEST_MAX_BYTES)
        return error_set(err, ERR_MANIFEST, "the manifest has more than %d bytes of source",
                         MANIFEST_MAX_BYTES);
    Roster roster;
    return manifest_order(environment, &roster, err);
}

static bool check_environment(Value manifest, Str mission, const char *text_key, size_t *bytes, Error *err)
{
    static const Key of_workflow[] = {{"components", VALUE_LIST, false}, {"entry", VALUE_STRING, false}, {0}};
    static const Key of_mission[] = {
        {"components", VALUE_LIST, false}, {"data", VALUE_MAP, false}, {"providers", VALUE_LIST, false}, {0}};
    Value environment = manifest_environment(manifest, mission);
    char where[WHERE_SIZE];
    snprintf(where, sizeof where, "%s%.*s", mission.len ? "mission " : "workflow", STR_ARG(mission));
    if (!check_keys(environment, where, mission.len ? of_mission : of_workflow, err) ||
        !check_texts(environment, "providers", where, err))
        return false;
    return check_components(environment, text_key, bytes, err) ||
           error_set(err, ERR_MANIFEST, "%s: %s", where, err->message);
}

static bool check_limits(Value given, Error *err)
{
    Key keys[MANIFEST_LIMIT_COUNT + 1] = {0};
    for (ManifestLimit limit = 0; limit < MANIFEST_LIMIT_COUNT; limit++) {
        Value value = member(given, limits[limit].name);
        keys[limit] = (Key){limits[limit].name, VALUE_INT, false};
        if (value.type == VALUE_INT && (value.integer < 1 || value.integer > limits[limit].most))
            return error_set(err, ERR_MANIFEST, "limits: %s must be from 1 to %lld", limits[limit].name,
                             (long long)limits[limit].most);
    }
    return given.type == VALUE_NULL || check_keys(given, "limits", keys, err);
}

static bool check_outline(Value manifest, Error *err)
{
    static const Key keys[] = {{"version", VALUE_INT, true},   {"workflow", VALUE_MAP, true},
                               {"missions", VALUE_MAP, false}, {"input", VALUE_MAP, false},
                               {"limits", VALUE_MAP, false},   {0}};
    static const Key input_keys[] = {{"value", VALUE_NULL, true}, {0}};
    Value input = member(manifest, "input");
    if (!check_keys(manifest, "the manifest", keys, err))
        return false;
    if (member(manifest, "version").integer != 1)
        return error_set(err, ERR_MANIFEST, "the manifest's version must be 1");
    if (map_len(member(manifest, "missions")) > MISSIONS_MAX)
        return error_set(err, ERR_MANIFEST, "there are more than %d missions", MISSIONS_MAX);
    return (input.type == VALUE_NULL || check_keys(input, "input", input_keys, err)) &&
           check_limits(member(manifest, "limits"), err);
}

bool manifest_check(Value manifest, const char *text_key, Error *err)
{
    Value missions = member(manifest, "missions");
    size_t bytes = 0;
    bool ok = check_outline(manifest, err) && check_environment(manifest, STR(""), text_key, &bytes, err);
    for (size_t i = 0; ok && i < map_len(missions); i++) {
        Str name = value_str(map_at(missions, i).key);
        ok = check_id(name, "mission name", err) && check_environment(manifest, name, text_key, &bytes, err);
    }
    return ok;
}

Value manifest_environment(Value manifest, Str mission)
{
    return mission.len ? map_get(member(manifest, "missions"), mission) : member(manifest, "workflow");
}

int64_t manifest_limit(Value manifest, ManifestLimit limit)
{
    Value given = member(member(manifest, "limits"), limits[limit].name);
    return given.type == VALUE_INT ? given.integer : limits[limit].usual;
}

const char *manifest_limit_name(ManifestLimit limit)
{
    return limits[limit].name;
}
