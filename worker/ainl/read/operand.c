/* Reading operands. Runs in the worker, on a tenant's text. The scanner bounds how deeply brackets nest. */
#include "worker/ainl/read/operand.h"

#include "lib/json.h"
#include "worker/ainl/data/text.h"

Operand operand_of_word(Program *program, Str word)
{
    bool is_variable = str_starts(word, "$");
    return (Operand){
        .kind = is_variable ? OPERAND_VARIABLE : OPERAND_WORD,
        .slot = program_slot(program, str_skip(word, is_variable)),
        .text = word,
    };
}

Operand operand_of_value(Program *program, Value value)
{
    program->constants = list_append(program->heap, program->constants, value);
    return (Operand){.kind = OPERAND_CONSTANT, .constant = value};
}

/* Inside inline JSON a string also takes JSON's escapes. */
static Operand operand_of_text(Program *program, Token token, bool in_json)
{
    Value string = value_null();
    Error not_json;
    if (!in_json || token.raw.ptr[0] != '"' || !memchr(token.raw.ptr, '\\', token.raw.len) ||
        !json_read(program->heap, token.raw, &string, &not_json))
        string = value_string(program->heap, token_text(token, &program->arena));
    Operand operand = operand_of_value(program, string);
    operand.text = token.raw;
    return operand;
}

Operand operand_of_quoted(Program *program, Str quoted)
{
    return operand_of_text(program, (Token){TOKEN_QUOTED, quoted}, false);
}

void call_push(Program *program, Operand argument)
{
    buf_add_bytes(&program->pending, &argument, sizeof argument);
}

void call_collect(Program *program, size_t mark, Call *call)
{
    call->count = (uint32_t)((program->pending.len - mark) / sizeof(Operand));
    call->args = call->count ? arena_alloc(&program->arena, call->count, sizeof(Operand)) : NULL;
    if (call->count)
        memcpy(call->args, program->pending.ptr + mark, call->count * sizeof(Operand));
    program->pending.len = mark;
}

static bool push_operand(Program *program, Token token, bool in_json)
{
    Operand operand = {0};
    if (in_json && token.kind == TOKEN_QUOTED)
        operand = operand_of_text(program, token, true);
    else if (token.raw.len == 0 || !operand_read(program, token, &operand))
        return false;
    call_push(program, operand);
    return true;
}

static bool take_punctuation(Str *rest, const char *mark)
{
    *rest = str_trim(*rest);
    bool found = str_starts(*rest, mark);
    *rest = str_skip(*rest, found);
    return found;
}

static bool push_key(Program *program, Str *rest)
{
    Token key = token_next(rest, ",:");
    if (key.raw.len == 0 || (key.kind != TOKEN_WORD && key.kind != TOKEN_QUOTED))
        return false;
    call_push(program, operand_of_text(program, key, true));
    return take_punctuation(rest, ":");
}

static bool push_members(Program *program, Str rest, bool has_keys)
{
    for (bool more = str_trim(rest).len > 0; more; more = take_punctuation(&rest, ","))
        if ((has_keys && !push_key(program, &rest)) || !push_operand(program, token_next(&rest, ","), true))
            return false;
    return str_trim(rest).len == 0;
}

/* A lone number or sign in parentheses, such as `(1)`, is not a call. */
static bool push_arguments(Program *program, Str rest, Str *name)
{
    Token first = token_next(&rest, "");
    *name = token_text(first, &program->arena);
    bool is_name = text_is_identifier(utf8_prefix(*name, 1)) || str_trim(rest).len;
    if ((first.kind != TOKEN_WORD && first.kind != TOKEN_QUOTED) || !is_name)
        return false;
    for (Token token; (token = token_next(&rest, "")).kind != TOKEN_END;)
        if (!push_operand(program, token, false))
            return false;
    return true;
}

static bool read_group(Program *program, Str raw, Operand *operand)
{
    char opener = raw.ptr[0];
    Str inner = str_trim(str_slice(raw, 1, raw.len - 1));
    if (!str_ends(raw, opener == '(' ? ")" : opener == '[' ? "]" : "}"))
        return false;
    budget_work(program->heap->budget, 1 + raw.len / 4);
    Str rest = inner;
    if (opener == '(' && str_starts(inner, "(") && token_next(&rest, "").kind == TOKEN_GROUP && rest.len == 0)
        return read_group(program, inner, operand);
    size_t mark = call_mark(program);
    Call call = {.name = opener == '[' ? STR("arr") : STR("obj")};
    bool valid = opener == '(' ? push_arguments(program, inner, &call.name)
                               : push_members(program, inner, opener == '{');
    call_collect(program, mark, &call);
    call.builtin = builtin_function(call.name);
    *operand = (Operand){.kind = OPERAND_CALL, .text = raw, .call = call};
    return valid;
}

bool operand_read(Program *program, Token token, Operand *operand)
{
    if (token.kind == TOKEN_QUOTED) {
        *operand = operand_of_quoted(program, token.raw);
        return true;
    }
    if (token.kind == TOKEN_GROUP && read_group(program, token.raw, operand))
        return true;
    Str rest = token.raw;
    if (token.kind != TOKEN_WORD &&
        (token.kind != TOKEN_GROUP || token_next_plain(&rest).raw.len < token.raw.len))
        return false;
    *operand = operand_of_word(program, token.raw);
    return true;
}

static bool read_side(Program *program, Str text, bool forgiving, Operand *side)
{
    Str rest = text = str_trim(text);
    Token token = token_next(&rest, "");
    if (rest.len == 0 && operand_read(program, token, side))
        return true;
    *side = operand_of_word(program, text);
    return forgiving;
}

static bool read_test(Program *program, const Builtin *test, const Str sides[2], bool forgiving,
                      Operand *condition)
{
    bool valid = true;
    uint32_t count = test == &builtin_is_present ? 1 : 2;
    Call call = {test, arena_alloc(&program->arena, count, sizeof(Operand)), count, str_from(test->name)};
    for (size_t i = 0; i < count; i++)
        valid &= read_side(program, sides[i], forgiving || (test == &builtin_same_text && !sides[i].len),
                           &call.args[i]);
    *condition = (Operand){.kind = OPERAND_CALL, .call = call};
    return valid;
}

bool condition_read(Program *program, Str text, bool forgiving, Operand *condition)
{
    text = str_trim(text);
    Str symbol = condition_operator(text);
    const Builtin *comparison = builtin_comparison(symbol);
    size_t at = symbol.len ? (size_t)(symbol.ptr - text.ptr) : 0;
    Str sides[] = {str_slice(text, 0, at), str_skip(text, at + symbol.len)};
    bool valid = true;
    if (!comparison && str_ends(text, "?"))
        valid =
            read_test(program, &builtin_is_present, (Str[2]){{text.ptr, text.len - 1}}, forgiving, condition);
    else if (symbol.len)
        valid = read_test(program, comparison ? comparison : &builtin_same_text, sides, forgiving, condition);
    else if (text.len)
        return read_side(program, text, forgiving, condition);
    else
        *condition = operand_of_value(program, value_bool(false));
    condition->text = text;
    return valid;
}

bool condition_read_source(Program *program, Str text, Operand *condition)
{
    Str rest = text;
    Token first = token_next(&rest, "");
    if (first.kind == TOKEN_QUOTED && rest.len == 0)
        return condition_read(program, token_text(first, &program->arena), true, condition);
    return text.len && condition_read(program, text, false, condition);
}
