/* Flags' values as JSON (declared in invocation.h). */
#include "cli/line/invocation.h"

#include "cli/fields.h"
#include "cli/input.h"
#include "lib/files.h"

Value flag_items(const Invocation *invocation, FlagId id)
{
    Value items = value_list(invocation->heap, 0);
    Given given = invocation->given[id];
    for (size_t i = 0; i < given.count; i++) {
        for (Str names = str_from(given.values[i]); names.len;) {
            Str name = str_trim(str_cut(&names, ','));
            if (name.len)
                items = list_append(invocation->heap, items, value_string(invocation->heap, name));
        }
    }
    return items;
}

void flag_put_count(const Invocation *invocation, FlagId id, Value map, const char *key)
{
    if (flag_value(invocation, id))
        map_set_c(invocation->heap, map, key, value_int(flag_count(invocation, id, 0)));
}

void flag_put_list(const Invocation *invocation, FlagId id, Value map, const char *key)
{
    Given given = invocation->given[id];
    for (size_t i = 0; i < given.count; i++)
        field_append(invocation->heap, map, key, str_from(given.values[i]));
}

bool flag_put_object(const Invocation *invocation, FlagId id, Value map, const char *key, Error *err)
{
    Heap *heap = invocation->heap;
    const char *argument = flag_value(invocation, id);
    if (str_trim(str_from(argument)).len == 0)
        return true;
    AUTO_FREE char *name = text_format("--%s", flags[id].option.name);
    Value object = value_null();
    bool ok = argument[0] == '@' ? input_read_json(heap, argument + 1, VALUE_MAP, &object, err)
                                 : input_parse_json(heap, str_from(argument), name, VALUE_MAP, &object, err);
    map_set_c(heap, map, key, object);
    return ok;
}
