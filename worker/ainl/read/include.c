/*
 * Finding and reading modules. Runs in the worker. A path is only ever a key in a table, never a file, and
 * the limits hold for the expansion as a whole, since a few small modules can include each other
 * exponentially.
 */
#include "worker/ainl/compile.h"
#include "worker/ainl/read/reader.h"

static Str folder_of(Str path)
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

Value modules_by_tidy_path(Heap *heap, Value modules)
{
    Value tidied = value_map(heap, map_len(modules));
    for (size_t i = 0; i < map_len(modules); i++)
        map_set(heap, tidied, tidy_path(heap, STR(""), value_str(map_at(modules, i).key)),
                map_at(modules, i).value);
    return tidied;
}

/* The keys of the result, in order: beside the including file, as written, and under modules/. */
static Value candidate_paths(const Reader *reader, Str path)
{
    Heap *heap = reader->program->heap;
    Str folders[] = {folder_of(reader->unit->path), STR(""), STR("modules")};
    Value candidates = value_map(heap, COUNT_OF(folders));
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        map_set(heap, candidates, tidy_path(heap, folders[i], path), value_null());
    return candidates;
}

/*
 * The path and source of the first candidate that a shelf has. Each shelf is searched in full before the
 * next.
 */
static Entry find_module(const Loader *loader, Value candidates)
{
    const Value shelves[] = {loader->modules};
    for (size_t shelf = 0; shelf < COUNT_OF(shelves); shelf++) {
        for (size_t i = 0; i < map_len(candidates); i++) {
            Value path = map_at(candidates, i).key;
            Value source = map_get(shelves[shelf], value_str(path));
            if (source.type == VALUE_STRING)
                return (Entry){path, source};
        }
    }
    return (Entry){0};
}

static bool may_include(Reader *reader, Entry module, Place place)
{
    Loader *loader = reader->loader;
    size_t depth = 0;
    for (const Unit *unit = reader->unit; unit; unit = unit->parent, depth++) {
        if (str_equal(unit->path, value_str(module.key))) {
            diagnose(reader->diagnostics, LEVEL_STRICT, "AINL_INCLUDE_CYCLE", place,
                     "`%.*s` would include itself", STR_ARG(unit->path));
            return false;
        }
    }
    if (depth > INCLUDE_DEPTH_MAX)
        diagnose(reader->diagnostics, LEVEL_ERROR, "AINL_INCLUDE_TOO_DEEP", place,
                 "includes nest more than %d deep", INCLUDE_DEPTH_MAX);
    else if (module.value.len > SOURCE_MAX_BYTES)
        diagnose(reader->diagnostics, LEVEL_ERROR, "AINL_SOURCE_TOO_LARGE", place,
                 "the module has %u bytes; the limit is %zu", module.value.len, SOURCE_MAX_BYTES);
    else if (++loader->inclusions > MODULES_MAX ||
             loader->bytes_read + module.value.len > EXPANSION_MAX_BYTES)
        diagnose(reader->diagnostics, LEVEL_ERROR, "AINL_SOURCE_TOO_LARGE", place,
                 "a program may include modules %d times, and have %zu bytes with them", MODULES_MAX,
                 EXPANSION_MAX_BYTES);
    else
        return true;
    return false;
}

static void read_module(const Reader *reader, Entry module, Str alias, Place place)
{
    Program *program = reader->program;
    Unit *unit = arena_alloc(&program->arena, 1, sizeof *unit);
    *unit = (Unit){
        .parent = reader->unit,
        .path = arena_copy(&program->arena, value_str(module.key)),
        .prefix = program_join(program, program_join(program, reader->unit->prefix, alias), STR("/")),
        .declared = value_map(program->heap, 0),
    };
    Reader inner = {program, reader->diagnostics, reader->loader, .unit = unit};
    source_read(&inner, module.value);
    if (!inner.has_entry || !inner.has_exit)
        diagnose(reader->diagnostics, LEVEL_STRICT, "AINL_MODULE_CONTRACT", place,
                 "module `%.*s` has no label `%s`", STR_ARG(unit->path),
                 inner.has_entry ? "LEXIT_…:" : "LENTRY:");
}

static Str stem_of(Str path)
{
    Str name = str_skip(path, folder_of(path).len);
    const char *dot = name.len ? memrchr(name.ptr, '.', name.len) : NULL;
    return dot && dot > name.ptr ? str_slice(name, 0, (size_t)(dot - name.ptr)) : name;
}

/* False unless the rest of the line is `path` or `path as alias`. */
static bool read_directive(Reader *reader, Str *path, Str *alias)
{
    Arena *arena = &reader->program->arena;
    *path = token_text(token_next_plain(&reader->rest), arena);
    Token next = token_next_plain(&reader->rest);
    *alias = next.kind == TOKEN_END ? stem_of(*path) : token_text(token_next_plain(&reader->rest), arena);
    return path->len && alias->len && reader->rest.len == 0 &&
           (next.kind == TOKEN_END || str_is_nocase(next.raw, "as"));
}

void include_read(Reader *reader, Str keyword)
{
    Place place = reader_place(reader, (Str){keyword.ptr, keyword.len + reader->rest.len});
    Str path = {0};
    Str alias = {0};
    if (!read_directive(reader, &path, &alias)) {
        diagnose(reader->diagnostics, LEVEL_STRICT, "AINL_BAD_INCLUDE", place,
                 "write `include path` or `include path as alias`");
        return;
    }
    Value candidates = candidate_paths(reader, path);
    Entry module = find_module(reader->loader, candidates);
    if (module.value.type != VALUE_STRING)
        diagnose(reader->diagnostics, LEVEL_ERROR, "AINL_INCLUDE_NOT_FOUND", place,
                 "there is no module `%.*s`", STR_ARG(path))
            ->candidates = candidates;
    else if (may_include(reader, module, place))
        read_module(reader, module, alias, place);
}
