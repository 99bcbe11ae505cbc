/* json-c helpers. Never used on workflow data: see json.h. */
#include "lib/document.h"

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

/* json-c keeps the last of a repeated key, which would silently drop a limit. Each member has one colon. */
static bool repeats_a_key(Str text, json_object *document)
{
    size_t colons = 0;
    bool in_string = false;
    for (size_t i = 0; i < text.len; i++) {
        in_string ^= text.ptr[i] == '"';
        colons += !in_string && text.ptr[i] == ':';
        i += text.ptr[i] == '\\';
    }
    return colons != members_in_tree(document);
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
    bool is_object = end == text.len && json_object_is_type(document, json_type_object);
    if (is_object && !repeats_a_key(text, document))
        return document;
    json_object_put(document);
    if (is_object) {
        error_set(err, ERR_BAD_JSON, "a key appears twice in one object; merge the two");
        return NULL;
    }
    const char *reason = problem == json_tokener_success    ? "expected one object"
                         : problem == json_tokener_continue ? "the text ends too soon"
                                                            : json_tokener_error_desc(problem);
    error_set(err, ERR_BAD_JSON,
              "not a JSON object: %s at line %zu (it must be UTF-8, without comments or trailing commas)",
              reason, line_at(text, end));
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
    json_object *string = must(json_object_new_string_len(text.len ? text.ptr : "", (int)text.len));
    uint8_t *bytes = (uint8_t *)json_object_get_string(string);
    for (uint8_t *bad = bytes; (bad = (uint8_t *)u8_check(bad, text.len - (size_t)(bad - bytes)));)
        *bad = '?';
    return string;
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
