/* Warnings about what is legal but seldom meant. Runs in the worker, on a tenant's program. */
#include "lib/cron.h"
#include "worker/ainl/check/check.h"
#include "worker/ainl/data/numeric.h"
#include "worker/ainl/data/text.h"
#include "worker/ainl/suggest.h"

/* Each search for a near name reads many names, so only so many are made. */
enum { NAME_SEARCHES_MAX = 500, NEAR_NAME_MIN_BYTES = 4 };

typedef struct {
    Program *program;
    Diagnostics *all;
    Value assigned; /* Its keys are the names that the frame or some step sets. */
    const Step *step;
    const Operand *compared_as_text; /* The `b` of `a=b`. */
    size_t name_searches;
} Lint;

static void check_quoted_literal(const Lint *lint, const Operand *operand)
{
    if (operand->kind != OPERAND_CONSTANT || operand->constant.type != VALUE_STRING ||
        word_value(lint->program->heap, operand->constant).type == VALUE_STRING)
        return;
    Diagnostic *quoted =
        diagnose(lint->all, LEVEL_WARNING, "AINL_QUOTED_LITERAL", step_place(lint->step, operand->text),
                 "%.*s is a string, because it is quoted", STR_ARG(operand->text));
    diagnostic_suggest(lint->all, quoted, "drop the quotes if the value %.*s is meant",
                       STR_ARG(operand_plain(operand)));
}

static void report_unknown_function(const Lint *lint, const Call *call)
{
    Diagnostic *unknown =
        diagnose(lint->all, LEVEL_WARNING, "AINL_UNKNOWN_FUNCTION", step_place(lint->step, call->name),
                 "unknown function `%.*s`; the step fails if it is reached", STR_ARG(call->name));
    bool is_prefixed = str_starts(call->name, "core.");
    Nearest nearest = {.word = str_skip(call->name, is_prefixed ? strlen("core.") : 0)};
    for (size_t i = 0; unknown->code && builtin_at(i); i++)
        if (builtin_at(i)->spellings & (is_prefixed ? AS_PREFIXED | AS_VERB : AS_PLAIN))
            nearest_offer(&nearest, str_from(builtin_at(i)->name));
    if (!is_prefixed && builtin_verb(call->name) &&
        !builtin_function(str_from(builtin_verb(call->name)->name)))
        diagnostic_suggest(lint->all, unknown, "did you mean `core.%.*s`?", STR_ARG(call->name));
    else if (!nearest_suggest(&nearest, is_prefixed ? "core." : "", lint->all, unknown) && call->count == 0 &&
             call == &lint->step->call)
        diagnostic_suggest(lint->all, unknown, "a plain value is assigned with `Set name value`");
}

static void check_arguments(const Lint *lint, const Call *call)
{
    const Builtin *builtin = call->builtin;
    if (builtin->used != ANY_NUMBER && call->count > builtin->used)
        diagnose(lint->all, LEVEL_WARNING, "AINL_SURPLUS_OPERAND",
                 step_place(lint->step, call->args[builtin->used].text),
                 "`%s` uses %u argument(s), so the rest are ignored", builtin->name, builtin->used);
    if (call->count < builtin->required)
        diagnose(lint->all, LEVEL_WARNING, "AINL_TOO_FEW_ARGUMENTS", step_place(lint->step, call->name),
                 "`%s` needs %u argument(s); the step fails if it is reached", builtin->name,
                 builtin->required);
    for (size_t i = 0; builtin->numeric && i < call->count; i++)
        check_quoted_literal(lint, &call->args[i]);
}

static void check_call(const Lint *lint, const Call *call)
{
    if (call->builtin)
        check_arguments(lint, call);
    else
        report_unknown_function(lint, call);
}

/* A bare word may well be text or an input, so only one that nearly matches a variable is reported. */
static void check_word(Lint *lint, const Operand *word)
{
    Nearest nearest = {.word = word->text};
    if (word->text.len < NEAR_NAME_MIN_BYTES || word->slot < SLOT_RESERVED_COUNT ||
        map_find(lint->assigned, word->text) || !operand_is_bare_name(word) ||
        ++lint->name_searches > NAME_SEARCHES_MAX)
        return;
    nearest_offer_keys(&nearest, lint->assigned, lint->program->heap->budget);
    /* `Loop urls url` is how anyone would write it. */
    bool is_own_item =
        lint->step->op == OP_LOOP && str_equal(nearest.best, names_at(lint->program->names, lint->step->out));
    if (nearest.best.len && !is_own_item)
        nearest_suggest(
            &nearest, "", lint->all,
            diagnose(lint->all, LEVEL_WARNING, "AINL_UNSET_NAME", step_place(lint->step, word->text),
                     "no step sets `%.*s`; unless the frame does, it is its own text", STR_ARG(word->text)));
}

static bool is_variable(const Lint *lint, Str name)
{
    return map_find(lint->assigned, name) || map_find(lint->program->hints, name) ||
           names_find(lint->program->names, name) < SLOT_RESERVED_COUNT;
}

/* `r.status` and `rows[0]`, also after a `$`. */
static void check_path(const Lint *lint, const Operand *word)
{
    Str name = names_at(lint->program->names, word->slot);
    size_t len = 0;
    while (len < name.len && name.ptr[len] != '.' && name.ptr[len] != '[')
        len++;
    Str head = str_slice(name, 0, len);
    Str path = str_skip(name, len + 1);
    if (!path.len || is_variable(lint, name) || !is_variable(lint, head))
        return;
    Diagnostic *unset =
        diagnose(lint->all, LEVEL_WARNING, "AINL_UNSET_NAME", step_place(lint->step, word->text),
                 "`%.*s` does not look inside `%.*s`; it is %s", STR_ARG(word->text), STR_ARG(head),
                 word->kind == OPERAND_WORD ? "only its own text" : "null");
    if (memchr(name.ptr, '[', name.len))
        diagnostic_suggest(lint->all, unset, "write `(get %.*s key)`", STR_ARG(head));
    else
        diagnostic_suggest(lint->all, unset, "write `(get %.*s \"%.*s\")`, or quote it if it is text",
                           STR_ARG(head), STR_ARG(path));
}

/* `a=True` is right as it is, since it compares texts. */
static bool check_foreign_literal(const Lint *lint, const Operand *word)
{
    const char *meant = literal_meant_by(word->text);
    if (!meant || word == lint->compared_as_text || is_variable(lint, word->text))
        return false;
    Diagnostic *unset =
        diagnose(lint->all, LEVEL_WARNING, "AINL_UNSET_NAME", step_place(lint->step, word->text),
                 "`%.*s` is not a literal; it is only its own text", STR_ARG(word->text));
    diagnostic_suggest(lint->all, unset, "write `%s`", meant);
    return true;
}

static void check_operand(const Operand *operand, void *state)
{
    Lint *lint = state;
    const Call *own = &lint->step->call;
    bool is_strict_read = ops[lint->step->op].reads == READS_NAMES &&
                          (uintptr_t)operand - (uintptr_t)own->args < own->count * sizeof *operand;
    if (operand->kind == OPERAND_CALL && operand->call.builtin == &builtin_same_text)
        lint->compared_as_text = &operand->call.args[1];
    if (operand->kind == OPERAND_CALL)
        check_call(lint, &operand->call);
    else if (operand->kind != OPERAND_CONSTANT)
        check_path(lint, operand);
    if (operand->kind == OPERAND_WORD && !is_strict_read && !check_foreign_literal(lint, operand))
        check_word(lint, operand);
    if (operand->kind == OPERAND_WORD && lint->step->op == OP_R && str_starts(operand->text, "->"))
        diagnose(lint->all, LEVEL_WARNING, "AINL_BAD_OUTPUT", step_place(lint->step, operand->text),
                 "this is an argument; an output comes last, as `->name` with no blank");
}

static void check_put(const Lint *lint, const Step *step)
{
    const Operand *target = step->call.args;
    if (step->call.count >= 3 && target->kind <= OPERAND_VARIABLE && target->slot != step->out &&
        map_find(lint->assigned, names_at(lint->program->names, target->slot)))
        diagnose(lint->all, LEVEL_WARNING, "AINL_PUT_IN_PLACE", step_place(step, target->text),
                 "`put` changes `%.*s` itself; `(core.merge %.*s)` makes a copy", STR_ARG(target->text),
                 STR_ARG(target->text));
}

static void check_return(const Lint *lint, const Step *step)
{
    const Operand *value = step->call.args;
    if (value->kind != OPERAND_WORD || !(str_starts(value->text, "L") || str_starts(value->text, "->")) ||
        map_find(lint->assigned, value->text) || !step->targets[0].label)
        return;
    Diagnostic *jump =
        diagnose(lint->all, LEVEL_WARNING, "AINL_J_IS_NOT_A_JUMP", step_place(step, value->text),
                 "J returns the text `%.*s`; it does not go to that label", STR_ARG(value->text));
    diagnostic_suggest(lint->all, jump, "write `Call %.*s ->result` and `J result`",
                       STR_ARG(reference_name(value->text)));
}

static void check_step(Lint *lint, const Step *step)
{
    int64_t limit = 0;
    lint->step = step;
    call_walk(&step->call, check_operand, lint);
    if (step->op == OP_X || (step->op == OP_R && step->call.builtin))
        check_call(lint, &step->call);
    if (step->op == OP_X && str_is(step->call.name, "put"))
        check_put(lint, step);
    else if (step->op == OP_SET)
        check_quoted_literal(lint, step->call.args);
    else if (step->op == OP_J)
        check_return(lint, step);
    else if (step->op == OP_FILT && !step->call.builtin)
        diagnose(lint->all, LEVEL_WARNING, "AINL_UNKNOWN_COMPARISON", step_place(step, step->names[1]),
                 "Filt compares with ==, !=, <, <=, > or >=");
    else if (step->op == OP_WHILE && step->names[0].ptr && !str_to_int(step->names[0], &limit))
        diagnose(lint->all, LEVEL_WARNING, "AINL_BAD_LIMIT", step_place(step, step->names[0]),
                 "the limit is not an integer, so the default applies");
    else if (step->op == OP_CACHE_SET && step->names[1].len && !str_to_int(step->names[1], &limit))
        diagnose(lint->all, LEVEL_WARNING, "AINL_BAD_LIMIT", step_place(step, step->names[1]),
                 "ttl_s is not an integer, so the entry never expires; `R cache.SET` takes a variable");
    else if (step->op == OP_ENF)
        diagnose(lint->all, LEVEL_WARNING, "AINL_ENF_TRUSTS_FRAME", step_place(step, step->span),
                 "Enf believes `_role` and `_auth_present`, which the caller and the program can set; it is "
                 "no security boundary");
}

static void check_schedule(Program *program, const Schedule *schedule)
{
    Error err;
    int64_t next_s = 0;
    budget_check_clock(program->heap->budget); /* Looking for a date that never comes is slow. */
    if (!cron_next(schedule->cron, 0, &next_s, &err))
        diagnose(&program->diagnostics, LEVEL_WARNING, "AINL_BAD_SCHEDULE", schedule->place, "%s",
                 err.message);
    if (schedule->target.name.ptr && !schedule->target.label)
        diagnose(&program->diagnostics, LEVEL_WARNING, "AINL_BAD_SCHEDULE", schedule->place,
                 "the schedule names `%.*s`, which is not a label", STR_ARG(schedule->target.name));
}

void check_slips(Program *program, Value inputs)
{
    Heap *heap = program->heap;
    Lint lint = {program, &program->diagnostics, .assigned = value_map(heap, 0)};
    for (const Step *step = NULL; (step = program_next_step(program, step));)
        if (step->out != SLOT_NONE)
            map_set(heap, lint.assigned, map_at(program->names, step->out).key, value_null());
    for (size_t i = 0; i < map_len(inputs); i++)
        map_set(heap, lint.assigned, map_at(inputs, i).key, value_null());
    for (const Step *step = NULL; (step = program_next_step(program, step));)
        check_step(&lint, step);
    if (program_lacks_entry(program) && !program->diagnostics.error_count)
        diagnose(lint.all, LEVEL_WARNING, "AINL_NO_ENTRY", program->first_unknown_op, "%s",
                 program_why_no_entry(program).ptr);
    for (size_t i = 0; i < program_schedule_count(program); i++)
        check_schedule(program, program_schedule(program, i));
}
