/* Reading the fields of one step. Runs in the worker, on a tenant's source. */
#include "worker/ainl/data/text.h"
#include "worker/ainl/read/reader.h"

#include <stdarg.h>
#include <stdio.h>

Step *step_begin(Reader *reader, Op op, Str first_word)
{
    Step *step = step_new(reader->program, op, reader->line);
    step->span = first_word;
    return step;
}

Diagnostic *step_spoil(Reader *reader, Step *step, const char *code, Str span, const char *format, ...)
{
    Error reason;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason.message, sizeof reason.message, format, arguments);
    va_end(arguments);
    step->op = OP_INVALID;
    step->call = (Call){0};
    step->refusal = (Refusal){ERR_UNKNOWN_OP, arena_copy(&reader->program->arena, str_from(reason.message))};
    return diagnose(reader->diagnostics, LEVEL_STRICT, code, step_place(step, span), "%s", reason.message);
}

/* These return false, for the caller to pass on. */
static bool lacks(Reader *reader, Step *step, const char *field)
{
    const OpInfo *info = &ops[step->op];
    Diagnostic *short_step =
        step_spoil(reader, step, "AINL_TOO_FEW_SLOTS", step->span, "%s lacks its `%s`", info->name, field);
    diagnostic_suggest(reader->diagnostics, short_step, "write `%s`", info->usage);
    return false;
}

static bool malformed(Reader *reader, Step *step, Token token)
{
    if (token.kind == TOKEN_TOO_DEEP) {
        diagnose(reader->diagnostics, LEVEL_ERROR, "AINL_NESTING_TOO_DEEP", step_place(step, token.raw),
                 "brackets nest more than %d deep", NESTING_MAX);
        step->op = OP_INVALID;
        step->call = (Call){0};
        return false;
    }
    Diagnostic *bad =
        step_spoil(reader, step, "AINL_BAD_BRACKETS", token.raw, "these brackets are unclosed or malformed");
    diagnostic_suggest(reader->diagnostics, bad,
                       "`(function a b)`, `[a, b]` and `{key: value}` close on the line they open");
    return false;
}

static bool is_broken(Token token)
{
    return token.kind == TOKEN_BROKEN || token.kind == TOKEN_TOO_DEEP;
}

static bool is_output(Token token)
{
    return token.kind == TOKEN_WORD && token.raw.len > 2 && str_starts(token.raw, "->");
}

static bool at_end_of_step(const Reader *reader, Token next)
{
    return next.kind == TOKEN_END ||
           (reader->on_header && next.kind == TOKEN_WORD && op_keyword_ends_call(next.raw));
}

/* Strict mode refuses a bare word that looks like a piece of JSON, since it is only text. */
static void check_json_fragment(Reader *reader, const Step *step, Str word)
{
    if (str_starts(word, "{") || str_starts(word, "[") || str_ends(word, "}") || str_ends(word, "]") ||
        text_among(word, ": ,")) {
        Diagnostic *fragment =
            diagnose(reader->diagnostics, LEVEL_STRICT, "AINL_JSON_FRAGMENT", step_place(step, word),
                     "`%.*s` is not inline JSON, so it is read as text", STR_ARG(word));
        diagnostic_suggest(reader->diagnostics, fragment, "put it in quotes if text is meant");
    }
}

static bool is_guard(Str word)
{
    int64_t number = 0;
    return str_starts(word, "@") || (str_starts(word, "n") && str_to_int(str_skip(word, 1), &number));
}

static bool takes(const Reader *reader, Op op, const Field *field, Token token)
{
    if (token.kind == TOKEN_END || !field->optional)
        return token.kind != TOKEN_END;
    if (field->kind == FIELD_OUTPUT)
        return is_output(token);
    if (field->kind == FIELD_GUARD || field->kind == FIELD_LIMIT)
        return field->kind == FIELD_GUARD ? is_guard(token_text(token, &reader->program->arena))
                                          : str_starts(token.raw, "limit=");
    if (field->choices)
        return text_among_nocase(token_text(token, &reader->program->arena), field->choices);
    if (op == OP_J || op == OP_IF || op == OP_RETRY)
        return true;
    return !at_end_of_step(reader, token) && (field->kind == FIELD_OPERAND || !is_output(token));
}

static bool store_field(Reader *reader, Step *step, const Field *field, Token token)
{
    Program *program = reader->program;
    if (field->kind == FIELD_OPERAND)
        return operand_read(program, token, &step->call.args[field->index]) || malformed(reader, step, token);
    if (is_broken(token))
        return malformed(reader, step, token);
    Str text = token_text(token, &program->arena);
    if (field->kind == FIELD_VARIABLE || field->kind == FIELD_OUTPUT)
        step->out = program_slot(program, field->kind == FIELD_OUTPUT ? reference_name(text) : text);
    else if (field->kind == FIELD_LABEL)
        step->targets[field->index].name = text;
    else if (field->kind == FIELD_LIMIT)
        step->names[field->index] = str_skip(text, strlen("limit="));
    else
        step->names[field->index] = str_skip(text, field->kind == FIELD_GUARD && str_starts(text, "@"));
    return true;
}

static bool read_condition(Reader *reader, Step *step)
{
    Token first = reader_peek(reader);
    Str text = token_next_condition(&reader->rest);
    if (text.len == 0)
        return lacks(reader, step, "condition");
    if (condition_read_source(reader->program, text, step->call.args))
        return true;
    if (first.kind == TOKEN_TOO_DEEP)
        return malformed(reader, step, first);
    Diagnostic *bad = step_spoil(reader, step, "AINL_BAD_CONDITION", text, "this is not a condition");
    diagnostic_suggest(reader->diagnostics, bad,
                       "write `a`, `a?`, `a>b` with no blanks, or `(function a b)`");
    return false;
}

static bool read_field(Reader *reader, Step *step, const Field *field)
{
    if (field->kind == FIELD_CONDITION)
        return read_condition(reader, step);
    Str rest = reader->rest;
    Token token = token_next(&rest, "");
    if (takes(reader, step->op, field, token)) {
        reader->rest = rest;
        return store_field(reader, step, field, token);
    }
    if (!field->optional)
        return lacks(reader, step, field->name);
    return !field->fallback ||
           store_field(reader, step, field, (Token){TOKEN_WORD, str_from(field->fallback)});
}

/* `X v add 1 2)` has always been accepted, so unmatched `)`s at the end of the last word are dropped. */
static Token without_spare_closers(Token token)
{
    ptrdiff_t spare = 0;
    for (size_t i = 0; token.kind == TOKEN_WORD && i < token.raw.len; i++)
        spare += (token.raw.ptr[i] == ')') - (token.raw.ptr[i] == '(');
    for (; spare > 0 && str_ends(token.raw, ")"); spare--)
        token.raw.len--;
    return token;
}

static bool push_argument(Reader *reader, Step *step, Token token, bool is_last)
{
    Operand argument = {0};
    if (is_last && step->op == OP_R && is_output(token))
        return store_field(reader, step, ops[OP_R].fields, token);
    if (is_last && step->op == OP_X && (token = without_spare_closers(token)).raw.len == 0)
        return true;
    if (!operand_read(reader->program, token, &argument))
        return malformed(reader, step, token);
    call_push(reader->program, argument);
    return true;
}

static bool read_arguments(Reader *reader, Step *step)
{
    size_t mark = call_mark(reader->program);
    bool valid = true;
    Str after = reader->rest;
    for (Token token = token_next(&after, ""), next; valid && !at_end_of_step(reader, token); token = next) {
        reader->rest = after;
        next = token_next(&after, "");
        valid = push_argument(reader, step, token, at_end_of_step(reader, next));
    }
    Call dropped = {0};
    call_collect(reader->program, mark, valid ? &step->call : &dropped);
    return valid;
}

static bool read_function_call(Reader *reader, Step *step)
{
    Token first = token_next(&reader->rest, "");
    if (first.kind == TOKEN_END)
        return lacks(reader, step, "function");
    Operand whole = {0};
    if (first.kind != TOKEN_WORD && !operand_read(reader->program, first, &whole))
        return malformed(reader, step, first);
    if (whole.kind == OPERAND_CALL && first.raw.ptr[0] == '(') {
        step->call = whole.call;
        return true;
    }
    step->call.name = token_text(first, &reader->program->arena);
    return read_arguments(reader, step);
}

/* Takes the next token as a name, unless it is the step's output or there is none. */
static Str take_call_name(Reader *reader)
{
    Token token = reader_peek(reader);
    if (at_end_of_step(reader, token) || is_output(token) || is_broken(token))
        return STR("");
    return token_text(token_next(&reader->rest, ""), &reader->program->arena);
}

static bool read_adapter_call(Reader *reader, Step *step)
{
    step->names[0] = take_call_name(reader);
    bool is_dotted = memchr(step->names[0].ptr, '.', step->names[0].len);
    if (!is_dotted)
        step->names[1] = take_call_name(reader);
    if (!read_arguments(reader, step))
        return false;
    if (step->out == SLOT_NONE)
        step->out = program_slot(reader->program, str_from(ops[OP_R].fields->fallback));
    for (size_t i = is_dotted; i < step->call.count; i++)
        if (step->call.args[i].kind == OPERAND_WORD)
            check_json_fragment(reader, step, step->call.args[i].text);
    return true;
}

static bool read_fields(Reader *reader, Step *step, size_t first_field)
{
    if (step->op == OP_R)
        return read_adapter_call(reader, step);
    for (const Field *field = ops[step->op].fields + first_field; field->name; field++)
        if (!read_field(reader, step, field))
            return false;
    return step->op != OP_X || read_function_call(reader, step);
}

static bool refuse_infix(Reader *reader, Step *step)
{
    static const char *const functions[][2] = {{"+", "add"},      {"-", "sub"},   {"*", "mul"},
                                               {"/", "div"},      {"//", "idiv"}, {"%", "core.mod"},
                                               {"**", "core.pow"}};
    Str rest = reader->rest;
    Token symbol = token_next(&rest, "");
    Token right = token_next(&rest, "");
    for (size_t i = 0; right.kind != TOKEN_END && i < COUNT_OF(functions); i++) {
        if (!token_is(symbol, functions[i][0]))
            continue;
        Str left = step->call.args[0].text;
        Diagnostic *infix = step_spoil(reader, step, "AINL_INFIX_ARITHMETIC", symbol.raw,
                                       "there is no infix `%s`", functions[i][0]);
        diagnostic_suggest(reader->diagnostics, infix, "write `(%s %.*s %.*s)`", functions[i][1],
                           STR_ARG(left), STR_ARG(right.raw));
        return true;
    }
    return false;
}

static void check_value_words(Reader *reader, const Step *step)
{
    const Operand *value = step->call.args;
    if (value->kind != OPERAND_WORD)
        return;
    check_json_fragment(reader, step, value->text);
    Str rest = reader->on_header ? STR("") : reader->rest;
    for (Token token; (token = token_next(&rest, "")).kind != TOKEN_END;)
        if (token.kind == TOKEN_WORD)
            check_json_fragment(reader, step, token.raw);
}

static void check_surplus(Reader *reader, Step *step)
{
    bool has_value = step->op == OP_SET || step->op == OP_J;
    Token next = reader_peek(reader);
    if (has_value && refuse_infix(reader, step))
        return;
    if (has_value)
        check_value_words(reader, step);
    if (at_end_of_step(reader, next))
        return;
    if (step->op == OP_CALL && step->out == SLOT_NONE &&
        !(reader->on_header && op_of_keyword(next.raw) != OP_INVALID))
        diagnose(reader->diagnostics, LEVEL_STRICT, "AINL_BAD_OUTPUT", step_place(step, next.raw),
                 "the result of Call goes to `->name`, not `%.*s`", STR_ARG(next.raw));
    else if (!reader->on_header && is_broken(next))
        malformed(reader, step, next);
    else if (!reader->on_header)
        diagnose(reader->diagnostics, LEVEL_WARNING, "AINL_SURPLUS_OPERAND",
                 step_place(step, str_trim(reader->rest)), "this is more than `%s` takes, so it is ignored",
                 ops[step->op].usage);
}

void step_complete(Reader *reader, Step *step, size_t first_field)
{
    bool valid = read_fields(reader, step, first_field);
    step->span.len = (size_t)(reader->rest.ptr - step->span.ptr);
    if (valid)
        check_surplus(reader, step);
    reader_add_step(reader, step);
}
