/* Shorthand for the JSON that a run with components sends to the broker, and reads from it. */
#pragma once

#include "worker/ptc/session.h"

typedef struct {
    const char *key;
    Value value; /* A null one is left out. */
} Part;

static inline Value object_of(Session *session, const Part *parts, size_t count)
{
    Value object = value_map(&session->host->heap, count);
    for (size_t i = 0; i < count; i++)
        if (parts[i].value.type != VALUE_NULL)
            map_set_c(&session->host->heap, object, parts[i].key, parts[i].value);
    return object;
}

#define OBJECT(session, ...) object_of(session, (Part[]){__VA_ARGS__}, COUNT_OF(((Part[]){__VA_ARGS__})))
#define LIST(session, ...)                                                                                   \
    list_of(&(session)->host->heap, (Value[]){__VA_ARGS__}, COUNT_OF(((Value[]){__VA_ARGS__})))

static inline Value text_of(Session *session, Str text)
{
    return value_string(&session->host->heap, text);
}

static inline Value word_of(Session *session, const char *word)
{
    return text_of(session, str_from(word));
}

static inline Value part_of(Value object, const char *key)
{
    return map_get(object, str_from(key));
}

static inline bool part_is_true(Value object, const char *key)
{
    return part_of(object, key).type == VALUE_BOOL && part_of(object, key).boolean;
}

static inline void part_append(Session *session, Value object, const char *key, Value item)
{
    Heap *heap = &session->host->heap;
    Value list = part_of(object, key);
    map_set_c(heap, object, key,
              list_append(heap, list.type == VALUE_LIST ? list : value_list(heap, 1), item));
}
