/* Building and searching a program. Runs in the worker; a tenant chooses every name and count. */
#include "worker/ainl/program.h"

#include "lib/number.h"
#include "worker/ainl/data/text.h"

void program_init(Program *program, Heap *heap, Str source_name)
{
    *program = (Program){
        .heap = heap,
        .arena.budget = heap->budget,
        .diagnostics = {.arena = &program->arena, .found.budget = heap->budget, .main_file = source_name},
        .main = {.path = source_name, .prefix = STR(""), .declared = value_map(heap, 0)},
        .ir_version = STR("1.0.0"),
        .labels.budget = heap->budget,
        .endpoints.budget = heap->budget,
        .schedules.budget = heap->budget,
        .pending.budget = heap->budget,
        .label_ids = value_map(heap, 0),
        .names = names_new(heap),
        .policies = value_map(heap, 0),
        .sources = value_map(heap, 0),
        .hints = value_map(heap, 0),
        .constants = value_list(heap, 0),
    };
}

void program_mark(const Program *program)
{
    value_mark(program->label_ids);
    value_mark(program->names);
    value_mark(program->policies);
    value_mark(program->sources);
    value_mark(program->constants);
}

Step *program_next_step(const Program *program, const Step *step)
{
    budget_work(program->heap->budget, 1);
    Step *next = step ? step->following : NULL;
    for (size_t i = step ? step->label->index + 1 : 0; !next && i < program_label_count(program); i++)
        next = program_label(program, i)->first;
    return next;
}

Label *program_find_label(const Program *program, Str prefix, Str id)
{
    AUTO_BUF Buf whole = {.budget = program->heap->budget};
    if (prefix.len) {
        buf_add(&whole, prefix);
        buf_add(&whole, id);
        id = buf_str(&whole);
    }
    budget_work(whole.budget, 1 + id.len / 16);
    const Value *index = map_find(program->label_ids, id);
    return index ? program_label(program, (size_t)index->integer) : NULL;
}

Label *program_follow(const Program *program, Str prefix, Str reference)
{
    Str name = reference_name(reference);
    Label *label = str_starts(name, "L") ? program_find_label(program, prefix, str_skip(name, 1)) : NULL;
    return label ? label : program_find_label(program, prefix, name);
}

Label *program_add_label(Program *program, const Unit *unit, Str id, Place place)
{
    const Label *replaced = program_find_label(program, unit->prefix, id);
    Label *label = arena_alloc(&program->arena, 1, sizeof *label);
    *label = (Label){
        .id = program_join(program, unit->prefix, id),
        .max_visits = INT64_MAX,
        .index = replaced ? replaced->index : (uint32_t)program_label_count(program),
        .unit = unit,
        .place = place,
    };
    label_add_exit(program, label, &label->entry);
    if (replaced)
        ((Label **)program->labels.ptr)[label->index] = label;
    else
        buf_add_bytes(&program->labels, &label, sizeof(Label *));
    map_set(program->heap, program->label_ids, value_string(program->heap, label->id),
            value_int(label->index));
    return label;
}

Slot program_slot(Program *program, Str name)
{
    Slot slot = names_add(program->heap, program->names, name);
    program->names_run_id |= slot == SLOT_RUN_ID;
    return slot;
}

Str program_join(Program *program, Str first, Str second)
{
    if (first.len == 0 || second.len == 0)
        return first.len ? first : second;
    char *joined = arena_alloc(&program->arena, first.len + second.len, 1);
    memcpy(joined, first.ptr, first.len);
    memcpy(joined + first.len, second.ptr, second.len);
    return (Str){joined, first.len + second.len};
}

Str program_why_no_entry(Program *program)
{
    AUTO_BUF Buf text = {.budget = program->heap->budget};
    Place unknown = program->first_unknown_op;
    Value source = map_get(program->sources, program->main.path);
    if (unknown.line)
        buf_printf(&text,
                   "this is not an AINL workflow: `%.*s` on line %u is not an op, and there is no label",
                   STR_ARG(unknown.span), unknown.line->number);
    else if (source.type == VALUE_STRING && str_trim(str_without_bom(value_str(source))).len == 0)
        buf_add_c(&text, "the source is empty");
    else
        buf_add_c(&text, "the program has no label of its own to start at");
    buf_add_c(&text, "; a workflow starts with a header such as `L1:` or `name:`");
    return arena_copy(&program->arena, buf_str(&text));
}

bool program_is_private(const Program *program, Slot slot)
{
    bool is_named = slot >= SLOT_RESERVED_COUNT && slot < map_len(program->names);
    Str name = is_named ? names_at(program->names, slot) : STR("");
    return name.len > 1 && name.ptr[0] == '_';
}

bool operand_is_bare_name(const Operand *operand)
{
    return operand->kind == OPERAND_WORD && text_is_identifier(operand->text) &&
           !text_among(operand->text, "true false null");
}

bool operand_is_private_key(const Operand *operand)
{
    Str path = operand->kind == OPERAND_CALL ? STR("") : operand_plain(operand);
    bool is_text = operand->kind == OPERAND_CONSTANT; /* As a bare word, `_name` is a variable. */
    return (is_text && str_starts(path, "_")) || memmem(path.ptr, path.len, "._", 2);
}

Annotation *program_annotate(Program *program, Str text, const Line *line)
{
    Annotation *added = arena_alloc(&program->arena, 1, sizeof *added);
    *added = (Annotation){text, .line = line};
    *(program->annotations ? &program->last_annotation->next : &program->annotations) = added;
    return program->last_annotation = added;
}

Step *step_new(Program *program, Op op, const Line *line)
{
    Step *step = arena_alloc(&program->arena, 1, sizeof *step);
    step->op = op;
    step->out = SLOT_NONE;
    step->line = line;
    step->call.count = op_operand_count(op);
    step->call.args =
        step->call.count ? arena_alloc(&program->arena, step->call.count, sizeof(Operand)) : NULL;
    for (size_t i = 0; i < step->call.count; i++)
        step->call.args[i].kind = OPERAND_CONSTANT;
    return step;
}

void label_add_exit(Program *program, Label *label, Step **link)
{
    Exit *added = arena_alloc(&program->arena, 1, sizeof *added);
    *added = (Exit){link, label->exits};
    label->exits = added;
}

void label_append(Program *program, Label *label, Step *step)
{
    char bytes[24] = "n";
    Buf id = {.ptr = bytes,
              .len = 1,
              .capacity = sizeof bytes}; /* Never grows. printf would cost each run three page faults. */
    step->number = ++label->step_count;
    number_write_int(&id, step->number);
    step->id = arena_copy(&program->arena, buf_str(&id));
    step->label = label;
    *(label->last ? &label->last->following : &label->first) = step;
    label->last = step;
    for (; label->exits; label->exits = label->exits->next)
        *label->exits->link = step;
    label_add_exit(program, label, step->op == OP_BRANCH ? &step->taken : &step->next);
    label->has_branches |= step->op == OP_BRANCH;
    if (op_guards(step->op))
        step->guarded = label->guardable;
    else
        label->guardable = step;
}

void step_add_guard(Step *step, const Step *guard)
{
    const Step **first = guard->op == OP_ERR ? &step->on_error : &step->retry;
    *first = *first ? *first : guard;
}

Place step_place(const Step *step, Str part)
{
    Str text = step->line->text;
    bool within = part.len && (uintptr_t)part.ptr - (uintptr_t)text.ptr < text.len;
    return (Place){step->line, within ? part : step->span, step};
}

Slot call_changed_slot(const Call *call)
{
    bool is_put = call->builtin && strcmp(call->builtin->name, "put") == 0 && call->count >= 3;
    return is_put && call->args->kind <= OPERAND_VARIABLE ? call->args->slot : SLOT_NONE;
}

void call_walk(const Call *call, OperandVisitor *visit, void *state)
{
    for (size_t i = 0; i < call->count; i++) {
        visit(&call->args[i], state);
        if (call->args[i].kind == OPERAND_CALL)
            call_walk(&call->args[i].call, visit, state);
    }
}
