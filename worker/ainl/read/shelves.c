/* Finding modules. Runs in the worker. A path is a tenant's, and only ever a key in a table, never a file. */
#include "worker/ainl/read/shelves.h"

#include "lib/buf.h"
#include "lib/embedded.h"

extern const EmbeddedFile embedded_modules[];

Str folder_of(Str path)
{
    const char *slash = path.len ? memrchr(path.ptr, '/', path.len) : NULL;
    return str_slice(path, 0, slash ? (size_t)(slash - path.ptr) + 1 : 0);
}

/* `out` is empty or ends with a slash. */
static void add_part(Buf *out, Str part)
{
    Str parent = folder_of(str_slice(buf_str(out), 0, out->len - (out->len > 0)));
    Str last = str_skip(buf_str(out), parent.len);
    if (part.len == 0 || str_is(part, "."))
        return;
    if (str_is(part, "..") && last.len > 1 && !str_is(last, "../")) {
        out->len = parent.len;
        return;
    }
    buf_add(out, part);
    buf_add_char(out, '/');
}

/* `path` as seen from `folder`, with `.` and `..` resolved as text. */
static Value tidy_path(Heap *heap, Str folder, Str path)
{
    AUTO_BUF Buf out = {.budget = heap->budget};
    Str parts[] = {str_starts(path, "/") ? STR("") : folder, path};
    if (str_starts(path, "/") || str_starts(folder, "/"))
        buf_add_char(&out, '/');
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        while (parts[i].len) {
            add_part(&out, str_cut(&parts[i], '/'));
            budget_work(heap->budget, 1 + out.len / 16);
        }
    }
    return value_string(heap, str_slice(buf_str(&out), 0, out.len - (out.len > 0)));
}

Shelves shelves_new(Heap *heap, const ModuleSources *sources)
{
    Shelves shelves = {heap, sources, .sent = value_map(heap, map_len(sources->sent)),
                       .stored = value_map(heap, 0)};
    for (size_t i = 0; i < map_len(sources->sent); i++) {
        Entry module = map_at(sources->sent, i);
        map_set(heap, shelves.sent, tidy_path(heap, STR(""), value_str(module.key)), module.value);
    }
    if (sources->absent.type == VALUE_LIST)
        shelves.absent = value_map(heap, 0);
    for (size_t i = 0; i < list_len(sources->absent); i++)
        map_set(heap, shelves.absent, tidy_path(heap, STR(""), value_str(list_at(sources->absent, i))),
                value_null());
    return shelves;
}

Value candidate_paths(Heap *heap, Str including, Str path)
{
    Str folders[] = {folder_of(including), STR(""), STR("modules")};
    Value candidates = value_map(heap, COUNT_OF(folders));
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        map_set(heap, candidates, tidy_path(heap, folders[i], path), value_null());
    return candidates;
}

/* A shelf gives a source; or null, to go on looking; or UNDECIDED, since a later match might be wrong. */
typedef Value Shelf(Shelves *shelves, Value path);
#define UNDECIDED value_bool(false)

static Value sent_module(Shelves *shelves, Value path)
{
    Value source = map_get(shelves->sent, value_str(path));
    bool sender_may_have_it =
        shelves->absent.type == VALUE_MAP && !map_find(shelves->absent, value_str(path));
    return source.type == VALUE_NULL && sender_may_have_it ? UNDECIDED : source;
}

static Value stored_module(Shelves *shelves, Value path)
{
    const Value *known = map_find(shelves->stored, value_str(path));
    if (known)
        return *known;
    shelves->is_exhausted = map_len(shelves->stored) == STORED_LOOKUPS_MAX;
    if (shelves->is_exhausted)
        return UNDECIDED;
    Value source = shelves->sources->stored(shelves->sources->owner, value_str(path));
    map_set(shelves->heap, shelves->stored, path, source);
    return source;
}

static Value built_in_module(Shelves *shelves, Value path)
{
    for (const EmbeddedFile *file = embedded_modules; file->path; file++)
        if (str_is(value_str(path), file->path + strlen("worker/")))
            return value_string(shelves->heap, file->contents);
    return value_null();
}

Module shelves_find(Shelves *shelves, Value candidates)
{
    static Shelf *const order[] = {sent_module, stored_module, built_in_module};
    for (size_t shelf = 0; shelf < COUNT_OF(order); shelf++) {
        for (size_t i = 0; i < map_len(candidates); i++) {
            Value path = map_at(candidates, i).key;
            Value source = order[shelf](shelves, path);
            if (source.type != VALUE_NULL)
                return source.type == VALUE_STRING ? (Module){path, source, order[shelf] == built_in_module}
                                                   : (Module){0};
        }
    }
    return (Module){0};
}
