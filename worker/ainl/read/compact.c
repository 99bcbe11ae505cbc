/*
 * The compact syntax. Runs in the worker, on a tenant's source.
 *
 * An `if` becomes an OP_BRANCH, and both of its bodies stay in the same label, linked to whatever follows.
 * So it costs one step and no depth, and every step keeps the line that its author wrote.
 */
#include "worker/ainl/data/text.h"
#include "worker/ainl/read/reader.h"

enum { TAB_WIDTH = 8 };

typedef struct {
    Step *branch;
    size_t indent;
    bool in_else;
    Exit *then_exits;
} OpenIf;

/* Identifier characters only, though it may start with a digit. */
static bool is_word(Str text)
{
    size_t digits = 0;
    while (digits < text.len && text.ptr[digits] >= '0' && text.ptr[digits] <= '9')
        digits++;
    return digits == text.len ? digits > 0 : text_is_identifier(str_skip(text, digits));
}

bool compact_starts(Str code)
{
    if (!str_ends(code, ":"))
        return false;
    code.len--;
    Token name = token_next_plain(&code);
    if (name.kind != TOKEN_WORD || !is_word(name.raw))
        return false;
    if (code.len == 0)
        return name.raw.ptr[0] != 'L';
    Token decorator = token_next_plain(&code);
    return op_of_keyword(name.raw) == OP_INVALID && str_starts(decorator.raw, "@") &&
           token_next_plain(&code).kind == TOKEN_QUOTED && str_trim(code).len == 0;
}

void compact_read_header(Reader *reader)
{
    Place place = reader_place(reader, reader->rest);
    token_next_plain(&reader->rest);
    if (token_is(token_next_plain(&reader->rest), "@cron"))
        schedule_declare(reader, token_text(token_next_plain(&reader->rest), &reader->program->arena),
                         (Str){0}, place);
}

static size_t indent_of(Str line)
{
    size_t width = 0;
    for (size_t i = 0; i < line.len && is_blank(line.ptr[i]); i++)
        width += line.ptr[i] == '\t' ? TAB_WIDTH - width % TAB_WIDTH : 1;
    return width;
}

static OpenIf *innermost(const Reader *reader)
{
    return reader->open_ifs.len ? (OpenIf *)(reader->open_ifs.ptr + reader->open_ifs.len) - 1 : NULL;
}

/* The links that lead on from the body that has just ended. One that ends in `out` or `err` has none. */
static Exit *take_exits(Label *label)
{
    Exit *exits = label->exits;
    label->exits = NULL;
    label->guardable = NULL;
    return exits && op_returns(label->last->op) && exits->link == &label->last->next ? NULL : exits;
}

static void begin_else(Reader *reader, OpenIf *open)
{
    Label *label = open->branch->label;
    open->then_exits = take_exits(label);
    open->in_else = true;
    open->branch->then_end = label->step_count;
    label_add_exit(reader->program, label, &open->branch->next);
}

static void close_if(Reader *reader)
{
    OpenIf *open = innermost(reader);
    Label *label = open->branch->label;
    if (label->last == open->branch)
        diagnose(reader->diagnostics, LEVEL_WARNING, "AINL_EMPTY_IF",
                 step_place(open->branch, open->branch->span), "nothing is indented under this `if`");
    if (!open->in_else)
        begin_else(reader, open);
    open->branch->else_end = label->step_count;
    label->exits = take_exits(label);
    for (const Exit *pending = open->then_exits; pending; pending = pending->next)
        label_add_exit(reader->program, label, pending->link);
    reader->open_ifs.len -= sizeof *open;
}

/* Closes the `if`s that this line is not inside. True if the line is the `else:` of the one that remains. */
static bool close_ifs(Reader *reader, size_t indent, bool is_else)
{
    for (OpenIf *open;
         (open = innermost(reader)) && (indent <= open->indent || open->branch->label != reader->label);) {
        if (is_else && indent == open->indent && !open->in_else && open->branch->label == reader->label) {
            begin_else(reader, open);
            return true;
        }
        close_if(reader);
    }
    return false;
}

static void read_if(Reader *reader, Str line)
{
    Step *branch = step_begin(reader, OP_BRANCH, line);
    Str text = str_trim(str_slice(reader->rest, 0, reader->rest.len - 1));
    reader_add_step(reader, branch);
    if (!condition_read_source(reader->program, text, branch->call.args)) {
        Diagnostic *bad =
            step_spoil(reader, branch, "AINL_BAD_CONDITION", text, "`if` takes one value or one comparison");
        diagnostic_suggest(reader->diagnostics, bad, "combine them as in `if (and (gt a 1) (not b)):`");
    }
    if (reader->open_ifs.len / sizeof(OpenIf) == NESTING_MAX)
        diagnose(reader->diagnostics, LEVEL_ERROR, "AINL_NESTING_TOO_DEEP", step_place(branch, line),
                 "`if`s nest more than %d deep", NESTING_MAX);
    else if (branch->label)
        buf_add_bytes(&reader->open_ifs, &(OpenIf){branch, .indent = indent_of(reader->line->text)},
                      sizeof(OpenIf));
}

/* An input that the frame lacks becomes null. */
static void read_inputs(Reader *reader, Str rest)
{
    Program *program = reader->program;
    for (Token token; (token = token_next(&rest, ",")).kind != TOKEN_END;
         rest = str_skip(rest, str_starts(rest, ","))) {
        Str name = token_text(token, &program->arena);
        if (name.len == 0)
            continue;
        Step *step = step_begin(reader, OP_SET, token.raw);
        step->call.args[0] = operand_of_word(program, program_join(program, STR("$"), name));
        step->out = step->call.args[0].slot;
        reader_add_step(reader, step);
    }
}

static bool starts_call(Token token)
{
    return token.kind == TOKEN_WORD && memchr(token.raw.ptr, '.', token.raw.len) &&
           text_is_identifier(utf8_prefix(token.raw, 1));
}

/* False if the line is not `name = …`. */
static bool read_assignment(Reader *reader, Str line)
{
    Str rest = line;
    Token name = token_next(&rest, "=");
    rest = str_trim(rest);
    if (name.kind != TOKEN_WORD || !is_word(name.raw) || !str_starts(rest, "=") || str_starts(rest, "=="))
        return false;
    reader->rest = (Str){rest.ptr + 1, rest.len - 1};
    Step *step = step_begin(reader, starts_call(reader_peek(reader)) ? OP_R : OP_SET, line);
    Slot slot = step->out = program_slot(reader->program, name.raw);
    step_complete(reader, step, 1);
    step->out = slot;
    return true;
}

static void read_out(Reader *reader, Str keyword)
{
    Step *step = step_begin(reader, OP_J, keyword);
    bool is_bare = reader->rest.len == 0;
    if (is_bare)
        step->call.args[0] = operand_of_quoted(reader->program, STR("\"done\""));
    step_complete(reader, step, is_bare);
}

static void read_call(Reader *reader, Str keyword)
{
    Step *step = step_begin(reader, OP_CALL, keyword);
    Str name = token_text(token_next_plain(&reader->rest), &reader->program->arena);
    step->targets[0].name = program_join(reader->program, STR("L_"), name);
    step_complete(reader, step, 1);
}

static void read_bare_call(Reader *reader, Str line)
{
    Step *step = step_begin(reader, OP_R, line);
    step->out = program_slot(reader->program, STR("_"));
    reader->rest = line;
    step_complete(reader, step, 0);
}

void compact_read_line(Reader *reader)
{
    Str line = reader->rest;
    bool is_else = str_ends(line, ":") && str_is(str_trim(str_slice(line, 0, line.len - 1)), "else");
    if (close_ifs(reader, indent_of(reader->line->text), is_else) || read_assignment(reader, line))
        return;
    Token first = token_next_plain(&reader->rest);
    if (str_starts(line, "in:"))
        read_inputs(reader, str_skip(line, strlen("in:")));
    else if (token_is(first, "out"))
        read_out(reader, first.raw);
    else if (token_is(first, "err"))
        step_complete(reader, step_begin(reader, OP_RAISE, first.raw), 0);
    else if (token_is(first, "call") && reader->rest.len)
        read_call(reader, first.raw);
    else if (token_is(first, "if") && str_ends(reader->rest, ":"))
        read_if(reader, line);
    else if (starts_call(first))
        read_bare_call(reader, line);
    else if (!token_is(first, "config") && !token_is(first, "state")) {
        reader->rest = line;
        reader_read_statement(reader);
    }
}

void compact_finish(Reader *reader)
{
    close_ifs(reader, 0, false);
    buf_free(&reader->open_ifs);
    if (reader->label)
        reader->label->may_run_out = true;
}
