/* Lines, label headers and the dispatch of statements. Runs in the worker, on a tenant's source. */
#include "worker/ainl/data/text.h"
#include "worker/ainl/read/reader.h"
#include "worker/ainl/suggest.h"

#define NO_BREAK_SPACE "\xC2\xA0"

static Label *own_label(const Reader *reader, Str id)
{
    Label *label = program_find_label(reader->program, reader->unit->prefix, id);
    return label && label->unit == reader->unit ? label : NULL;
}

static void open_label(Reader *reader, Str id, Str span)
{
    Place place = reader_place(reader, span);
    if (program_find_label(reader->program, reader->unit->prefix, id))
        diagnose(reader->diagnostics, LEVEL_STRICT, "AINL_DUPLICATE_LABEL", place,
                 "label `%.*s%.*s` is already defined", STR_ARG(reader->unit->prefix), STR_ARG(id));
    reader->label = own_label(reader, id);
    if (!reader->label)
        reader->label = program_add_label(reader->program, reader->unit, id, place);
    reader->closed = false;
    reader->has_header = true;
    reader->has_entry |= str_is(id, "ENTRY");
    reader->has_exit |= str_starts(id, "EXIT_");
}

static void report_stray_step(Reader *reader, const Step *step)
{
    Level level = step->op == OP_MEMORY_MERGE || step->op == OP_PERSONA_UPDATE ? LEVEL_WARNING : LEVEL_STRICT;
    Diagnostic *stray = diagnose(reader->diagnostics, level, "AINL_STEP_OUTSIDE_LABEL",
                                 (Place){step->line, step->span, NULL}, "this step is outside any label");
    diagnostic_suggest(reader->diagnostics, stray, "put a header such as `L1:` before it");
}

static bool assigns_only(const Step *step)
{
    return step->op == OP_X || step->op == OP_SET;
}

/* AINL's documentation has fragments with no header, in which X steps lie between R steps and a J. */
static void add_stray_step(Reader *reader, Step *step)
{
    Label *label = own_label(reader, STR("_anon"));
    if (step->op != OP_R && step->op != OP_J && !(reader->strays && assigns_only(step))) {
        report_stray_step(reader, step);
        return;
    }
    if (!label)
        label =
            program_add_label(reader->program, reader->unit, STR("_anon"), reader_place(reader, step->span));
    label_append(reader->program, reader->strays = label, step);
}

/* Unless they are all of the program and end in J, they are more likely a mistake than a fragment. */
static void check_stray_steps(Reader *reader)
{
    const Label *label = reader->strays;
    if (!label || (!reader->has_header && label->last->op == OP_J))
        return;
    for (const Step *step = label->first; step; step = step->following)
        if (assigns_only(step))
            report_stray_step(reader, step);
}

void reader_add_step(Reader *reader, Step *step)
{
    if (reader->annotation)
        reader->annotation->step = step;
    reader->annotation = NULL;
    if (!reader->label) {
        add_stray_step(reader, step);
        return;
    }
    if (reader->closed)
        diagnose(reader->diagnostics, LEVEL_WARNING, "AINL_STEP_AFTER_DECLARATION",
                 step_place(step, step->span), "this step follows a declaration; it is kept in label `%.*s`",
                 STR_ARG(reader->label->id));
    reader->closed = false;
    label_append(reader->program, reader->label, step);
}

/* `Ret` is so common a slip for `J` that it is accepted outside strict mode. */
static Op step_keyword(Reader *reader, Token token)
{
    if (!token_is(token, "Ret") || reader->diagnostics->strict)
        return token.kind == TOKEN_WORD ? op_of_keyword(token.raw) : OP_INVALID;
    diagnose(reader->diagnostics, LEVEL_WARNING, "AINL_RET_FOR_J", reader_place(reader, token.raw),
             "`Ret` is read as `J`");
    return OP_J;
}

static void read_header(Reader *reader, Str header)
{
    open_label(reader, (Str){header.ptr + 1, header.len - 2}, header);
    reader->on_header = true;
    for (Token token; (token = token_next_plain(&reader->rest)).kind != TOKEN_END;) {
        Op op = step_keyword(reader, token);
        /* Looking ahead from a step can read the rest of the line. */
        budget_work(reader->program->heap->budget, 1 + reader->rest.len / 16);
        if (op != OP_INVALID)
            step_complete(reader, step_begin(reader, op, token.raw), 0);
        else
            diagnose(reader->diagnostics, LEVEL_WARNING, "AINL_STRAY_WORD", reader_place(reader, token.raw),
                     "`%.*s` starts no step, so it is skipped", STR_ARG(token.raw));
    }
    reader->on_header = false;
}

static const char *advice_for_unknown(const Reader *reader, Str word)
{
    if (memmem(word.ptr, word.len, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)))
        return "it holds a no-break space; only spaces and tabs separate words";
    if (text_among(word, "Ret Return return"))
        return "a label returns with `J value`";
    if (text_among(word, "elif else else:"))
        return "`else:` stands alone, under its `if`; nest another `if` inside it";
    if (token_is(reader_peek(reader), "="))
        return "assign with `Set name value`";
    return memchr(word.ptr, '.', word.len) ? "an adapter is called with `R adapter.VERB arguments… ->name`"
                                           : NULL;
}

static void read_unknown(Reader *reader, Str word)
{
    Diagnostic *unknown = NULL;
    if (reader->label && !reader->closed) {
        Step *step = step_begin(reader, OP_INVALID, word);
        unknown = step_spoil(reader, step, "AINL_UNKNOWN_OP", word, "unknown op `%.*s`", STR_ARG(word));
        reader_add_step(reader, step);
    } else {
        reader->label = NULL;
        if (!reader->unit->parent && !reader->program->first_unknown_op.line)
            reader->program->first_unknown_op = reader_place(reader, word);
        unknown = diagnose(reader->diagnostics,
                           memchr(word.ptr, '.', word.len) ? LEVEL_STRICT : LEVEL_WARNING, "AINL_UNKNOWN_OP",
                           reader_place(reader, word), "unknown op `%.*s` outside any label", STR_ARG(word));
    }
    const char *advice = advice_for_unknown(reader, word);
    Nearest nearest = {.word = word};
    for (Op op = 0; unknown->code && op < OP_GRAPH_MEMORY; op++)
        nearest_offer(&nearest, str_from(ops[op].name));
    if (advice)
        diagnostic_suggest(reader->diagnostics, unknown, "%s", advice);
    else
        nearest_suggest(&nearest, "", reader->diagnostics, unknown);
}

void reader_read_statement(Reader *reader)
{
    Token first = token_next_plain(&reader->rest);
    Op op = step_keyword(reader, first);
    if (op != OP_INVALID)
        step_complete(reader, step_begin(reader, op, first.raw), 0);
    else if (str_starts(first.raw, "L") && str_ends(first.raw, ":"))
        read_header(reader, first.raw);
    else if (str_is_nocase(first.raw, "include"))
        include_read(reader, first.raw);
    else if (!declaration_read(reader, first.raw))
        read_unknown(reader, first.raw);
}

static const Line *line_new(const Reader *reader, Str text, uint32_t number)
{
    Line *line = arena_alloc(&reader->program->arena, 1, sizeof *line);
    *line = (Line){reader->unit->path, text, number};
    return line;
}

/* `name`, or `name: type`. Whatever else follows is prose. */
static void read_hint(Reader *reader, Str rest)
{
    Heap *heap = reader->program->heap;
    Str name = token_next(&rest, ":,").raw;
    bool has_type = str_starts(rest = str_trim(rest), ":");
    rest = str_skip(rest, 1);
    Str type = has_type ? token_next(&rest, ",").raw : STR("");
    if (text_is_identifier(name) && !reader->unit->parent)
        map_set(heap, reader->program->hints, value_string(heap, name),
                value_string(heap, type.len ? type : STR("any")));
}

/* `comment` is empty, or starts with its `#`. */
static void read_comment(Reader *reader, Str comment, Str text, uint32_t number)
{
    Str rest = str_trim(str_skip(comment, 1));
    size_t len = rest.len;
    Str keyword = str_cut(&rest, ':');
    if (keyword.len == len)
        return;
    if (str_is_nocase(keyword, "frame"))
        read_hint(reader, rest);
    else if (str_is_nocase(keyword, "signature"))
        reader->annotation =
            program_annotate(reader->program, str_trim(str_cut(&rest, '#')), line_new(reader, text, number));
}

/* False if the line is blank, a comment, or unreadable. */
static bool start_line(Reader *reader, Str text, uint32_t number)
{
    Str unclosed = {0};
    Str code = line_code(text, &unclosed);
    budget_work(reader->program->heap->budget, 1 + text.len / 16);
    read_comment(reader, str_skip(text, code.len), text, number);
    reader->rest = str_trim(code);
    if (reader->rest.len == 0)
        return false;
    reader->line = line_new(reader, text, number);
    if (unclosed.len) {
        Diagnostic *open = diagnose(reader->diagnostics, LEVEL_ERROR, "AINL_UNTERMINATED_STRING",
                                    reader_place(reader, unclosed), "this quote is not closed on its line");
        diagnostic_suggest(reader->diagnostics, open, "%s",
                           unclosed.ptr[0] == '"' ? "write a line break as \\n"
                                                  : "put text that holds an apostrophe in double quotes");
    }
    return unclosed.len == 0;
}

static bool has_lone_return(Str text)
{
    while (str_ends(text, "\r") || str_ends(text, "\n"))
        text.len--;
    return text.len && memchr(text.ptr, '\r', text.len) && !memchr(text.ptr, '\n', text.len);
}

static void refuse_encoding(Reader *reader, const char *cause)
{
    diagnose(reader->diagnostics, LEVEL_ERROR, "AINL_BAD_ENCODING", (Place){0}, "`%.*s` %s",
             STR_ARG(reader->unit->path), cause);
}

void source_read(Reader *reader, Value text)
{
    Heap *heap = reader->program->heap;
    Str rest = str_without_bom(value_str(text));
    map_set(heap, reader->program->sources, value_string(heap, reader->unit->path), text);
    reader->loader->bytes_read += rest.len;
    reader->open_ifs.budget = heap->budget;
    if (has_lone_return(rest)) { /* It would read as one line, and perhaps run a part of it. */
        refuse_encoding(reader, "ends its lines with CR alone; save it with LF or CRLF");
        return;
    }
    size_t labels_before = program_label_count(reader->program);
    bool is_compact = false;
    for (uint32_t number = 1; rest.len; number++) {
        bool is_first = !reader->line;
        if (!start_line(reader, line_next(&rest), number))
            continue;
        if (is_first && (is_compact = compact_starts(reader->rest))) {
            open_label(reader, STR("_entry"), reader->rest);
            compact_read_header(reader);
        } else if (is_compact) {
            compact_read_line(reader);
        } else {
            reader_read_statement(reader);
        }
    }
    if (is_compact)
        compact_finish(reader);
    check_stray_steps(reader);
    if (program_label_count(reader->program) == labels_before && memchr(value_str(text).ptr, '\0', text.len))
        refuse_encoding(reader, "holds NUL bytes; save it as UTF-8, not UTF-16");
}

void source_read_main(Program *program, Value code, const ModuleSources *modules)
{
    if (code.len > SOURCE_MAX_BYTES) {
        diagnose(&program->diagnostics, LEVEL_ERROR, "AINL_SOURCE_TOO_LARGE", (Place){0},
                 "the source has %u bytes; the limit is %zu", code.len, SOURCE_MAX_BYTES);
        return;
    }
    Loader loader = {shelves_new(program->heap, modules), .endpoints = value_map(program->heap, 0)};
    source_read(&(Reader){program, &program->diagnostics, &loader, .unit = &program->main}, code);
}
