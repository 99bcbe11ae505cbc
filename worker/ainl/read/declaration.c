/*
 * Declarations. Most describe things that a runner does not build, and are only counted. Runs in the
 * worker.
 */
#include "worker/ainl/data/text.h"
#include "worker/ainl/read/reader.h"

/* By the number of slots that each needs. */
static const char *const declarations[] = {
    "U Env Sec M Tr Deploy EnvT Flag Lim Tok Brk Sp Comp Copy Theme i18n A11y Off Help Wiz FRetry "
    "RagSrc RagChunk RagEmbed RagStore RagIdx RagRet RagAug RagGen RagPipe "
    "ops.Env ops.Sec ops.M ops.Tr ops.Deploy ops.EnvT ops.Flag ops.Lim "
    "fe.Tok fe.Brk fe.Sp fe.Comp fe.Copy fe.Theme fe.i18n fe.A11y fe.Off fe.Help fe.Wiz fe.FetchRetry "
    "rag.Src rag.Chunk rag.Embed rag.Store rag.Idx rag.Ret rag.Aug rag.Gen rag.Pipe",
    "D T Q Pol Txn Inc Role Adm Ver Compat Tst API Svc",
    "S Sc Cr Rt Lay Fm Tbl A Allow Aud Desc Idx Dep Run",
    "E P C Bind Ev Mock SLA Contract",
    "Rel",
};

static Str take_text(Reader *reader)
{
    return token_text(token_next_plain(&reader->rest), &reader->program->arena);
}

/* A second endpoint for the same path and method takes the place of the first. */
static void read_endpoint(Reader *reader, Place place)
{
    Program *program = reader->program;
    Endpoint endpoint = {.path = take_text(reader), .place = place};
    endpoint.method = text_upper_ascii(&program->arena, take_text(reader));
    endpoint.target.name = take_text(reader);
    Str result = take_text(reader);
    endpoint.result_name = str_starts(result, "->") ? reference_name(result) : STR("");
    if (!str_starts(endpoint.target.name, "->L"))
        diagnose(reader->diagnostics, LEVEL_STRICT, "AINL_BAD_ENDPOINT", place,
                 "an endpoint names its label as `->Lid`");
    Str key = program_join(program, program_join(program, endpoint.method, STR("\n")), endpoint.path);
    Slot index = names_add(program->heap, reader->loader->endpoints, key);
    if (index < program_endpoint_count(program))
        *program_endpoint(program, index) = endpoint;
    else
        buf_add_bytes(&program->endpoints, &endpoint, sizeof endpoint);
}

void schedule_declare(Reader *reader, Str cron, Str label, Place place)
{
    if (!reader->unit->parent)
        buf_add_bytes(&reader->program->schedules, &(Schedule){cron, {.name = label}, place},
                      sizeof(Schedule));
}

/* The rest of the line, or its first token if that is quoted. */
static Str take_cron(Reader *reader)
{
    return reader_peek(reader).kind == TOKEN_QUOTED ? take_text(reader) : str_trim(reader->rest);
}

static void read_service(Reader *reader, Place place)
{
    if (!str_is(take_text(reader), "hybrid")) {
        if (str_is(take_text(reader), "cron") && reader->rest.len)
            schedule_declare(reader, take_cron(reader), (Str){0}, place);
        return;
    }
    for (Str word; (word = take_text(reader)).len;)
        if (!text_among_nocase(word, "langgraph temporal"))
            diagnose(reader->diagnostics, LEVEL_STRICT, "AINL_BAD_SERVICE", place,
                     "`S hybrid` takes `langgraph` and `temporal`, not `%.*s`", STR_ARG(word));
}

static void read_policy(Reader *reader, Str name)
{
    Heap *heap = reader->program->heap;
    Value constraints = value_map(heap, 0);
    while (reader_peek(reader).kind != TOKEN_END) {
        Str value = take_text(reader);
        if (!memchr(value.ptr, '=', value.len))
            continue;
        Str key = str_cut(&value, '=');
        if (value.len == 0 && reader->rest.len && !is_blank(reader->rest.ptr[0]))
            value = take_text(reader); /* k="v" is two tokens. */
        map_set(heap, constraints, value_string(heap, key), value_string(heap, value));
    }
    Value policy = value_map(heap, 1);
    map_set_c(heap, policy, "constraints", constraints);
    map_set(heap, reader->program->policies, value_string(heap, name), policy);
}

/* Of a module only the labels are taken, so its declarations serve strict mode alone. */
static void apply(Reader *reader, Str word, Place place)
{
    Program *program = reader->program;
    bool is_module = reader->unit->parent != NULL;
    if (text_among(word, "C Q Txn Pol")) {
        Str name = take_text(reader);
        names_add(program->heap, reader->unit->declared,
                  program_join(program, program_join(program, word, STR(" ")), name));
        if (str_is(word, "Pol") && !is_module)
            read_policy(reader, name);
    } else if (is_module && text_among(word, "E S")) {
        diagnose(reader->diagnostics, LEVEL_STRICT, "AINL_MODULE_CONTRACT", place,
                 "a module may not declare `%.*s`", STR_ARG(word));
    } else if (str_is(word, "E")) {
        read_endpoint(reader, place);
    } else if (str_is(word, "S")) {
        read_service(reader, place);
    } else if (str_is(word, "Cr")) {
        Str label = take_text(reader);
        schedule_declare(reader, take_cron(reader), label, place);
    } else if (str_is(word, "Ver") && !is_module) {
        program->ir_version = take_text(reader);
    }
}

static bool has_slots(Str rest, size_t count)
{
    while (count && token_next_plain(&rest).kind != TOKEN_END)
        count--;
    return count == 0;
}

bool declaration_read(Reader *reader, Str word)
{
    size_t slots = 0;
    while (slots < COUNT_OF(declarations) && !text_among(word, declarations[slots]))
        slots++;
    if (slots == COUNT_OF(declarations))
        return false;
    Place place =
        reader_place(reader, (Str){word.ptr, (size_t)(reader->rest.ptr - word.ptr) + reader->rest.len});
    if (!has_slots(reader->rest, slots)) {
        diagnose(reader->diagnostics, LEVEL_STRICT, "AINL_TOO_FEW_SLOTS", place,
                 "`%.*s` needs at least %zu slot(s)", STR_ARG(word), slots);
        return true;
    }
    if (reader->label && !reader->closed) {
        Diagnostic *late =
            diagnose(reader->diagnostics, LEVEL_STRICT_ONLY, "AINL_DECLARATION_IN_LABEL", place,
                     "a declaration cannot stand inside label `%.*s`", STR_ARG(reader->label->id));
        diagnostic_suggest(reader->diagnostics, late, "move it above the first label");
    }
    reader->closed = true;
    apply(reader, word, place);
    return true;
}
