/*
 * The service holds every request to its own grant. But some of the user's flags travel in the request too,
 * beside an agent's options, so an option is merged with a flag and never replaces it.
 */
#include "cli/mcp/request.h"

#include "cli/fields.h"
#include "cli/input.h"
#include "cli/workflow/workflow.h"

#include <limits.h>

#define ERR_NOT_GRANTED "not_granted"

char *request_path(const Session *session, Value arguments, const char *key, Error *err)
{
    char path[PATH_MAX];
    if (str_to_c(field_text(arguments, key), path, sizeof path))
        return must(strdup(root_relative(&session->root, path)));
    error_set(err, ERR_ARGUMENTS, "`%s` is too long for a path, or holds a NUL", key);
    return NULL;
}

static bool request_for_file(const Session *session, Value arguments, Value *request, Error *err)
{
    AUTO_FREE char *path = request_path(session, arguments, "path", err);
    AUTO_CLOSE int fd = path ? root_open_to_read(&session->root, path, ".ainl .lang", err) : -1;
    Value text = value_null();
    return fd >= 0 && input_read_fd(session->heap, fd, path, &text, err) &&
           workflow_from_text(session->invocation, path, text, request, err);
}

bool request_for_source(const Session *session, Value arguments, Value *request, Error *err)
{
    const Value *code = map_find(arguments, STR("code"));
    const Value *alias = map_find(arguments, STR("ainl"));
    const Value *path = map_find(arguments, STR("path"));
    if ((code != NULL) + (alias != NULL) + (path != NULL) != 1)
        return error_set(err, ERR_ARGUMENTS, "give exactly one of `code` and `path`");
    if (path ? !request_for_file(session, arguments, request, err)
             : !workflow_from_text(session->invocation, "<code>", code ? *code : *alias, request, err))
        return false;
    map_set_c(session->heap, *request, "strict", value_bool(true));
    field_copy(session->heap, *request, arguments, "strict");
    return true;
}

static void lower(Heap *heap, Value numbers, Entry asked)
{
    const Value *given = map_find(numbers, value_str(asked.key));
    if (!given || number_of(asked.value) < number_of(*given))
        map_set(heap, numbers, asked.key, asked.value);
}

static void forbid(Heap *heap, Value policy, Entry asked)
{
    Value given = map_get(policy, value_str(asked.key));
    for (size_t i = 0; i < list_len(given); i++)
        asked.value = list_append(heap, asked.value, list_at(given, i));
    map_set(heap, policy, asked.key, asked.value);
}

static bool refuse(Str adapter, Str option, Str item, Error *err)
{
    return error_set(err, ERR_NOT_GRANTED,
                     "`adapters.%.*s.%.*s` asks for %.*s, which the user has not granted", STR_ARG(adapter),
                     STR_ARG(option), STR_ARG(item));
}

/* To the service an empty list can mean no restriction, so it never stands in for the user's. */
static bool narrow_list(Heap *heap, Str adapter, Value options, Entry asked, Error *err)
{
    Value given = map_get(options, value_str(asked.key));
    if (list_len(given) && list_len(asked.value) == 0)
        return true;
    for (size_t i = 0; list_len(given) && i < list_len(asked.value); i++)
        if (!list_has_text(given, value_str(list_at(asked.value, i))))
            return refuse(adapter, value_str(asked.key), value_str(list_at(asked.value, i)), err);
    map_set(heap, options, asked.key, asked.value);
    return true;
}

/* Once the user's flags mention an adapter, each of its switches is off unless they turn it on. */
static bool narrow_adapter(Heap *heap, Value adapters, Entry asked, Error *err)
{
    Str name = value_str(asked.key);
    bool is_mentioned = map_find(adapters, name) != NULL;
    if (!is_mentioned)
        map_set(heap, adapters, asked.key, value_map(heap, 0));
    Value options = map_get(adapters, name);
    for (size_t i = 0; i < map_len(asked.value); i++) {
        Entry option = map_at(asked.value, i);
        Value given = map_get(options, value_str(option.key));
        if (option.value.type == VALUE_LIST && !narrow_list(heap, name, options, option, err))
            return false;
        if (is_true(option.value) && is_mentioned && !is_true(given))
            return refuse(name, value_str(option.key), STR("true"), err);
        if (option.value.type == VALUE_BOOL)
            map_set(heap, options, option.key, option.value);
        else if (option.value.type != VALUE_LIST)
            lower(heap, options, option);
    }
    return true;
}

bool request_narrow(Heap *heap, Value request, Value asked, Error *err)
{
    Value limits = field(asked, "limits");
    for (size_t i = 0; i < map_len(limits); i++)
        lower(heap, field_object(heap, request, "limits"), map_at(limits, i));
    Value policy = field(asked, "policy");
    for (size_t i = 0; i < map_len(policy); i++)
        forbid(heap, field_object(heap, request, "policy"), map_at(policy, i));
    Value adapters = field(asked, "adapters");
    Value granted = field_object(heap, request, "adapters");
    field_copy(heap, granted, adapters, "enable");
    for (size_t i = 0; i < map_len(adapters); i++)
        if (map_at(adapters, i).value.type == VALUE_MAP &&
            !narrow_adapter(heap, granted, map_at(adapters, i), err))
            return false;
    return true;
}
