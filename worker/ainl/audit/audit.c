/* The audit's allowances, its two attempts, and its report. Runs in the worker, on a tenant's program. */
#include "worker/ainl/audit/internal.h"
#include "worker/ainl/emit/members.h"

enum {
    WORK_AT_LEAST = 1000000,
    WORK_A_SOURCE_BYTE = 4,
    BYTES_A_UNIT_OF_WORK = 64, /* At most. */
    MEMBERS_MAX = 20000,
    FOLDED_MAX_BYTES = 4 << 20,
    SHOWN_MAX_BYTES = 8 << 20,
};

static void note_put(const Operand *operand, void *has_put)
{
    *(bool *)has_put |= operand->kind == OPERAND_CALL && str_is(operand->call.name, "put");
}

/* The walk in order may take work in proportion to the source, and half of the memory that is left. */
static void survey(Audit *audit)
{
    const Budget *budget = audit->heap->budget;
    size_t work = WORK_AT_LEAST;
    for (const Step *step = NULL; (step = program_next_step(audit->program, step));) {
        work += WORK_A_SOURCE_BYTE * step->span.len;
        audit->has_put |= str_is(step->call.name, "put");
        call_walk(&step->call, note_put, &audit->has_put);
    }
    audit->work_left =
        (int64_t)min_size(work, (budget->limit_bytes - budget->used_bytes) / 2 / BYTES_A_UNIT_OF_WORK);
}

static void audit_init(Audit *audit, Program *program, Value inputs)
{
    Heap *heap = program->heap;
    *audit = (Audit){
        .program = program,
        .heap = heap,
        .arena.budget = heap->budget,
        .changes.budget = heap->budget,
        .public_slots.budget = heap->budget,
        .sink_ids = value_map(heap, 0),
        .finding_ids = value_map(heap, 0),
        .sinks.budget = heap->budget,
        .findings.budget = heap->budget,
        .members_left = MEMBERS_MAX,
        .folded_bytes_left = FOLDED_MAX_BYTES,
        .shown_left = SHOWN_MAX_BYTES,
    };
    survey(audit);
    audit->labels = arena_alloc(&audit->arena, program_label_count(program), sizeof(LabelState));
    audit->any_public = node_new(audit);
    audit->raised = node_new(audit);
    variables_init(audit, inputs);
}

static void audit_free(Audit *audit)
{
    arena_free(&audit->arena);
    buf_free(&audit->changes);
    buf_free(&audit->public_slots);
    buf_free(&audit->sinks);
    buf_free(&audit->findings);
}

/* A module that is included twice has its annotations twice, under one key. */
static void emit_annotations(Buf *out, const Program *program)
{
    Heap *heap = program->heap;
    Value annotations = value_map(heap, 0);
    AUTO_BUF Buf key = {.budget = heap->budget};
    for (const Annotation *annotation = program->annotations; annotation; annotation = annotation->next) {
        key.len = 0;
        if (!str_equal(annotation->line->file, program->main.path)) {
            buf_add(&key, annotation->line->file);
            buf_add_char(&key, ':');
        }
        buf_printf(&key, "%u", annotation->line->number);
        map_set(heap, annotations, value_string(heap, buf_str(&key)), value_string(heap, annotation->text));
    }
    emit_value(out, "annotations", annotations);
}

static void emit_finding(Buf *out, const Finding *finding)
{
    const Step *step = finding->sink->step;
    emit_object(out, NULL);
    emit_sink(out, finding->sink);
    emit_str(out, "label", step->label->id);
    if (finding->via.len)
        emit_str(out, "via", finding->via);
    if (finding->plan >= 0)
        emit_int(out, "plan", finding->plan);
    if (finding->lisp.type == VALUE_STRING)
        emit_value(out, "lisp", finding->lisp);
    if (finding->signature.len || step->annotation)
        emit_str(out, "signature",
                 finding->signature.len ? value_str(finding->signature) : step->annotation->text);
    emit_keys(out, "sees", finding->sees);
    emit_object_end(out);
}

void emit_audit(Buf *out, Program *program, Value inputs)
{
    CLEANUP(audit_free) Audit audit = {0};
    for (size_t i = 0; i < map_len(inputs); i++)
        program_slot(program, value_str(map_at(inputs, i).key));
    audit_init(&audit, program, inputs);
    if (!walk_in_order(&audit)) {
        audit_free(&audit);
        audit_init(&audit, program, inputs);
        audit.work_left = INT64_MAX / 2;
        walk_as_summary(&audit);
    }
    emit_annotations(out, program);
    emit_list(out, "calls");
    for (size_t i = 0; i < audit.findings.len / sizeof(Finding); i++)
        emit_finding(out, (const Finding *)audit.findings.ptr + i);
    emit_list_end(out);
    emit_flows(out, &audit);
    emit_bool(out, "approximate", audit.summaries > 0);
    emit_bool(out, "truncated", audit.is_truncated);
}
