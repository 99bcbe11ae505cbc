/* Checking an agent's arguments. The recursion follows our schema, so their own depth does not matter. */
#include "cli/mcp/schema.h"

#include "cli/fields.h"
#include "cli/mcp/session.h"
#include "lib/files.h"

#include <inttypes.h>
#include <math.h>

static const char *const type_names[] = {
    [VALUE_NULL] = "null",
    [VALUE_BOOL] = "boolean",
    [VALUE_INT] = "integer",
    [VALUE_FLOAT] = "number",
    [VALUE_LONG_INT] = "integer beyond 64 bits",
    [VALUE_STRING] = "string",
    [VALUE_LIST] = "array",
    [VALUE_MAP] = "object",
};

static bool admit(Heap *heap, Value schema, Value *value, const char *path, Error *err);

static bool admit_type(Str type, Value *value, const char *path, Error *err)
{
    if (str_is(type, "integer") && value->type == VALUE_FLOAT && fabs(value->real) < 0x1p62 &&
        value->real == floor(value->real))
        *value = value_int((int64_t)value->real);
    return str_is(type, type_names[value->type]) || (str_is(type, "number") && value->type == VALUE_INT) ||
           error_set(err, ERR_ARGUMENTS, "`%s` must be of type %.*s, not %s", path, STR_ARG(type),
                     type_names[value->type]);
}

/* Written so that NaN fails. */
static bool admit_size(Value schema, Value value, const char *path, Error *err)
{
    Value minimum = field(schema, "minimum");
    Value maximum = field(schema, "maximum");
    if (minimum.type == VALUE_INT && !(number_of(value) >= number_of(minimum)))
        return error_set(err, ERR_ARGUMENTS, "`%s` must be at least %" PRId64, path, minimum.integer);
    if (maximum.type == VALUE_INT && !(number_of(value) <= number_of(maximum)))
        return error_set(err, ERR_ARGUMENTS, "`%s` must be at most %" PRId64, path, maximum.integer);
    return value_str(value).len >= field_count(schema, "minLength") ||
           error_set(err, ERR_ARGUMENTS, "`%s` must not be empty", path);
}

static bool admit_items(Heap *heap, Value schema, Value list, const char *path, Error *err)
{
    for (size_t i = 0; i < list_len(list); i++) {
        AUTO_FREE char *item_path = text_format("%s[%zu]", path, i);
        if (!admit(heap, field(schema, "items"), &list.items->values[i], item_path, err))
            return false;
    }
    return true;
}

static bool refuse_unknown(Value properties, const char *path, Error *err)
{
    AUTO_BUF Buf known = {0};
    for (size_t i = 0; i < map_len(properties); i++)
        buf_printf(&known, "%s%.*s", i ? ", " : "", STR_ARG(value_str(map_at(properties, i).key)));
    return error_set(err, ERR_ARGUMENTS, "unknown argument `%s`; the choices are: %.*s", path,
                     STR_ARG(known.len ? buf_str(&known) : STR("none")));
}

static bool admit_members(Heap *heap, Value schema, Value *object, const char *path, Error *err)
{
    Value properties = field(schema, "properties");
    Value admitted = value_map(heap, 0);
    for (size_t i = 0; i < map_len(*object); i++) {
        Entry member = map_at(*object, i);
        AUTO_FREE char *member_path =
            text_format("%s%s%.*s", path, *path ? "." : "", STR_ARG(value_str(member.key)));
        const Value *declared = map_find(properties, value_str(member.key));
        if (!declared)
            return refuse_unknown(properties, member_path, err);
        if (member.value.type == VALUE_NULL)
            continue;
        if (!admit(heap, *declared, &member.value, member_path, err))
            return false;
        map_set(heap, admitted, member.key, member.value);
    }
    *object = admitted;
    return true;
}

static bool admit_required(Value schema, Value object, Error *err)
{
    Value required = field(schema, "required");
    for (size_t i = 0; i < list_len(required); i++)
        if (!map_find(object, value_str(list_at(required, i))))
            return error_set(err, ERR_ARGUMENTS, "`%.*s` is required",
                             STR_ARG(value_str(list_at(required, i))));
    return true;
}

/* Each of our schemas that has `properties` allows no others. */
static bool admit(Heap *heap, Value schema, Value *value, const char *path, Error *err)
{
    return admit_type(field_text(schema, "type"), value, path, err) &&
           admit_size(schema, *value, path, err) && admit_items(heap, schema, *value, path, err) &&
           (!map_find(schema, STR("properties")) || admit_members(heap, schema, value, path, err)) &&
           admit_required(schema, *value, err);
}

bool schema_admit(Heap *heap, Value schema, Value *arguments, Error *err)
{
    return admit(heap, schema, arguments, "", err);
}
