/*
 * Reading modules. Runs in the worker. The limits hold for the expansion as a whole, since a few small
 * modules can include each other exponentially.
 */
#include "worker/ainl/read/reader.h"

static bool may_include(Reader *reader, Module module, Place place)
{
    Loader *loader = reader->loader;
    size_t depth = 0;
    for (const Unit *unit = reader->unit; unit; unit = unit->parent, depth++) {
        if (str_equal(unit->path, value_str(module.path))) {
            diagnose(reader->diagnostics, LEVEL_STRICT, "AINL_INCLUDE_CYCLE", place,
                     "`%.*s` would include itself", STR_ARG(unit->path));
            return false;
        }
    }
    if (depth > INCLUDE_DEPTH_MAX)
        diagnose(reader->diagnostics, LEVEL_ERROR, "AINL_INCLUDE_TOO_DEEP", place,
                 "includes nest more than %d deep", INCLUDE_DEPTH_MAX);
    else if (module.source.len > SOURCE_MAX_BYTES)
        diagnose(reader->diagnostics, LEVEL_ERROR, "AINL_SOURCE_TOO_LARGE", place,
                 "the module has %u bytes; the limit is %zu", module.source.len, SOURCE_MAX_BYTES);
    else if (++loader->inclusions > MODULES_MAX ||
             loader->bytes_read + module.source.len > EXPANSION_MAX_BYTES)
        diagnose(reader->diagnostics, LEVEL_ERROR, "AINL_SOURCE_TOO_LARGE", place,
                 "a program may include modules %d times, and have %zu bytes with them", MODULES_MAX,
                 EXPANSION_MAX_BYTES);
    else
        return true;
    return false;
}

static void read_module(const Reader *reader, Module module, Str alias, Place place)
{
    Program *program = reader->program;
    Unit *unit = arena_alloc(&program->arena, 1, sizeof *unit);
    *unit = (Unit){
        .parent = reader->unit,
        .path = arena_copy(&program->arena, value_str(module.path)),
        .prefix = program_join(program, program_join(program, reader->unit->prefix, alias), STR("/")),
        .declared = value_map(program->heap, 0),
        .is_built_in = module.is_built_in,
    };
    Reader inner = {program, reader->diagnostics, reader->loader, .unit = unit};
    source_read(&inner, module.source);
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

static void report_missing(Reader *reader, Str path, Value candidates, Place place)
{
    if (reader->loader->shelves.is_exhausted) {
        diagnose(reader->diagnostics, LEVEL_ERROR, "AINL_SOURCE_TOO_LARGE", place,
                 "a program may look for stored modules at %d paths", STORED_LOOKUPS_MAX);
        return;
    }
    Diagnostic *missing = diagnose(reader->diagnostics, LEVEL_ERROR, "AINL_INCLUDE_NOT_FOUND", place,
                                   "there is no module `%.*s`", STR_ARG(path));
    missing->candidates = candidates;
    if (str_ends(path, "common/retry.ainl"))
        diagnostic_suggest(reader->diagnostics, missing,
                           "AINL's module of that name retries nothing; put `Retry 3 100` after the step");
    else if (str_ends(path, "common/timeout.ainl"))
        diagnostic_suggest(reader->diagnostics, missing,
                           "AINL's module of that name limits nothing; set the run's max_time_ms");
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
    Value candidates = candidate_paths(reader->program->heap, reader->unit->path, path);
    Module module = shelves_find(&reader->loader->shelves, candidates);
    if (module.source.type != VALUE_STRING)
        report_missing(reader, path, candidates, place);
    else if (may_include(reader, module, place))
        read_module(reader, module, alias, place);
}
