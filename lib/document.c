/* json-c helpers. Never used on workflow data: see json.h. */
#include "lib/document.h"

#include "lib/json.h"

#include <unistr.h>

static size_t line_at(Str text, size_t offset)
{
    size_t line = 1;
    for (size_t i = 0; i < offset && i < text.len; i++)
        line += text.ptr[i] == '\n';
    return line;
}

static size_t members_in_tree(json_object *value)
{
    size_t count = 0;
    for (size_t i = 0; json_object_is_type(value, json_type_array) && i < json_object_array_length(value);
         i++)
        count += members_in_tree(json_object_array_get_idx(value, i));
    if (json_object_is_type(value, json_type_object)) {
        json_object_object_foreach (value, key, member) {
            (void)key;
            count += 1 + members_in_tree(member);
        }
    }
    return count;
}

/*
 * json-c keeps the last of a repeated key, which would silently drop a limit, and ends a key at \u0000.
 * `text` is standard JSON, so each member has one colon.
 */
static bool check_keys(Str text, json_object *document, Error *err)
{
    size_t colons = 0;
    bool in_string = false;
    bool has_nul = false; /* The last string. */
    for (size_t i = 0; i < text.len; i++) {
        bool is_colon = !in_string && text.ptr[i] == ':';
        if (is_colon && has_nul)
            return error_set(err, ERR_BAD_JSON, "a key holds \\u0000 at line %zu", line_at(text, i));
        colons += is_colon;
        has_nul &= in_string || text.ptr[i] != '"';
        in_string ^= text.ptr[i] == '"';
        if (text.ptr[i] == '\\')
            has_nul |= str_starts(str_skip(text, ++i), "u0000");
    }
    return colons == members_in_tree(document) ||
           error_set(err, ERR_BAD_JSON, "a key appears twice in one object; merge the two");
}

/* Even when strict, json-c takes keys in single quotes, NaN, and bytes that only look like UTF-8. */
static bool check_standard(Str text, Error *err)
{
    return json_check(text, err) || error_set(err, ERR_BAD_JSON, "not a JSON object: %s", err->message);
}

static void refuse(enum json_tokener_error problem, size_t line, Error *err)
{
    const char *reason = problem == json_tokener_success    ? "expected one object"
                         : problem == json_tokener_continue ? "the text ends too soon"
                                                            : json_tokener_error_desc(problem);
    error_set(err, ERR_BAD_JSON,
              "not a JSON object: %s at line %zu (it must be UTF-8, without comments or trailing commas)",
              reason, line);
}

json_object *document_parse(Str text, Error *err)
{
    text = str_without_bom(text);
    json_tokener *tokener = must(json_tokener_new());
    json_tokener_set_flags(tokener, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
    json_object *document = json_tokener_parse_ex(tokener, text.ptr, (int)min_size(text.len, INT32_MAX));
    enum json_tokener_error problem = json_tokener_get_error(tokener);
    size_t end = json_tokener_get_parse_end(tokener);
    json_tokener_free(tokener);
    if (end != text.len || !json_object_is_type(document, json_type_object))
        refuse(problem, line_at(text, end), err);
    else if (check_standard(text, err) && check_keys(text, document, err))
        return document;
    json_object_put(document);
    return NULL;
}

json_object *document_new(void)
{
    return must(json_object_new_object());
}

Str document_text(json_object *document)
{
    size_t len = 0;
    const char *text = json_object_to_json_string_length(
        document, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE, &len);
    return (Str){must((void *)text), len};
}

Str document_str(json_object *string)
{
    if (!json_object_is_type(string, json_type_string))
        return STR("");
    return (Str){json_object_get_string(string), (size_t)json_object_get_string_len(string)};
}

json_object *document_get(json_object *object, Str key)
{
    char terminated[256];
    return str_to_c(key, terminated, sizeof terminated) ? json_object_object_get(object, terminated) : NULL;
}

json_object *document_set(json_object *object, const char *key, json_object *value)
{
    if (json_object_object_add(object, key, must(value)) < 0)
        fatal("out of memory");
    return value;
}

static json_object *new_text(Str text)
{
    AUTO_FREE uint8_t *bytes = memcpy(must(malloc(text.len + 1)), text.len ? text.ptr : "", text.len);
    for (uint8_t *bad = bytes; (bad = (uint8_t *)u8_check(bad, text.len - (size_t)(bad - bytes)));)
        *bad = '?';
    return must(json_object_new_string_len((const char *)bytes, (int)text.len));
}

void document_set_text(json_object *object, const char *key, Str text)
{
    document_set(object, key, new_text(text));
}

void document_set_int(json_object *object, const char *key, int64_t number)
{
    document_set(object, key, json_object_new_int64(number));
}

void document_append_text(json_object *object, const char *key, Str text)
{
    json_object *list = json_object_object_get(object, key);
    if (json_object_array_add(list ? list : document_set(object, key, json_object_new_array()),
                              new_text(text)) < 0)
        fatal("out of memory");
}
