/*
 * Trace events and trajectory rows. Runs in the worker. Each shows a snapshot of a value, so a loop that
 * builds a list would make them quadratic; they stop at a size, and the run goes on.
 */
#include "lib/calendar.h"
#include "lib/sort.h"
#include "worker/ainl/emit/emit.h"
#include "worker/ainl/run/internal.h"

#define JOURNAL_MAX_BYTES (16 * MIB)
#define SNAPSHOT_MAX_BYTES MIB
enum {
    MEMORY_SHARE = 16, /* A journal takes no more than this part of the run's memory. */
    DISCARD_DISCOUNT =
        8, /* A snapshot that is too large costs time, so this part of it counts against the size. */
};

void tracer_init(Run *run)
{
    Tracer *tracer = &run->tracer;
    Budget *budget = run->context.heap->budget;
    size_t room = min_size(JOURNAL_MAX_BYTES, budget->limit_bytes / MEMORY_SHARE);
    size_t count = map_len(run->frame.names);
    tracer->events = journal_new(run->options.trace ? "trace" : NULL, room, budget);
    tracer->rows = journal_new(run->options.trajectory ? "trajectory" : NULL, room, budget);
    tracer->keys.budget = budget;
    tracer->tainted = arena_alloc(&run->program->arena, count, sizeof(bool));
    tracer->sorted_names = arena_alloc(&run->program->arena, count, sizeof(Entry));
    for (size_t i = 0; i < count; i++)
        tracer->sorted_names[i] = map_at(run->frame.names, i);
    sort_stable(tracer->sorted_names, count, sizeof(Entry), entry_order, budget);
}

static void emit_snapshot(Journal *journal, const char *key, Value value, bool masked)
{
    size_t max_bytes = min_size(SNAPSHOT_MAX_BYTES, journal->room);
    if (masked)
        emit_text(&journal->text, key, JSON_MASK);
    else if (!emit_value_at_most(&journal->text, key, value, JSON_MASKED, max_bytes))
        journal_charge(journal, max_bytes / DISCARD_DISCOUNT);
}

/* Few steps set a new variable, and a program has a name for each of its numbers too, so the list is kept. */
static void emit_frame_keys(Buf *out, Run *run)
{
    Tracer *tracer = &run->tracer;
    if (tracer->keys_clock != run->frame.clock) {
        tracer->keys_clock = run->frame.clock;
        tracer->keys.len = 0;
        context_work(&run->context, map_len(run->frame.names));
        for (size_t i = 0; i < map_len(run->frame.names); i++)
            if (frame_has(&run->frame, (Slot)tracer->sorted_names[i].value.integer))
                emit_str(&tracer->keys, NULL, value_str(tracer->sorted_names[i].key));
    }
    emit_list(out, "frame_keys");
    buf_add(out, buf_str(&tracer->keys));
    emit_list_end(out);
}

static void emit_way_on(Buf *out, const Activation *top, const Step *next)
{
    const char *branch = top->condition ? "then" : "else";
    const char *port = top->step->op == OP_BRANCH ? branch : "next";
    if (top->step->op == OP_IF || top->step->op == OP_BRANCH) {
        emit_object(out, "branch");
        emit_text(out, "port", branch);
        emit_bool(out, "condition", top->condition);
        emit_object_end(out);
    }
    if (!next)
        return;
    emit_text(out, "port_taken", port);
    emit_object(out, "edge_taken");
    emit_text(out, "port", port);
    emit_text(out, "to_kind", "node");
    emit_str(out, "to", next->id);
    emit_object_end(out);
}

/* Starts an event about the top activation's step. NULL if there is no trace to put it in. */
static Buf *begin_event(Run *run, const Activation *top, const char *node_key)
{
    Buf *out = journal_begin(&run->tracer.events);
    if (out) {
        emit_object(out, NULL);
        emit_str(out, "label", top->label->id);
        emit_text(out, "op", ops[top->step->op].name);
        emit_str(out, node_key, top->step->id);
    }
    return out;
}

static void end_entry(Journal *journal)
{
    emit_object_end(&journal->text);
    journal_commit(journal);
}

static void emit_timestamp(Buf *out)
{
    int64_t now = unix_ms();
    emit_member(out, "timestamp");
    buf_add_char(out, '"');
    calendar_write(out, now / 1000);
    buf_printf(out, ".%03dZ\"", (int)(now % 1000));
}

/* Starts a row, which lacks only its `output`. NULL if there is no trajectory to put it in. */
static Buf *begin_row(Run *run, const Step *step, const char *outcome, Privacy privacy)
{
    Buf *out = journal_begin(&run->tracer.rows);
    if (!out)
        return NULL;
    emit_object(out, NULL);
    emit_int(out, "step_id", run->tracer.row_count++);
    emit_str(out, "label", step->label->id);
    emit_text(out, "operation", ops[step->op].name);
    emit_object(out, "inputs");
    emit_str(out, "node_id", step->id);
    emit_step(out, "step", run->program, step, privacy.hides_operands);
    emit_lineage(out, run, step);
    emit_object_end(out);
    emit_text(out, "outcome", outcome);
    emit_timestamp(out);
    Value reward = frame_get(&run->frame, names_find(run->frame.names, STR("_trajectory_user_reward")));
    emit_snapshot(&run->tracer.rows, "user_reward", reward, false);
    return out;
}

static void add_step_event(Run *run, const Activation *top, Value out, bool masked, const Step *next)
{
    int64_t duration_us = now_us() - top->started_us;
    const Line *line = top->step->line;
    Buf *event = begin_event(run, top, "node_id");
    if (!event)
        return;
    emit_int(event, "step", top->visits - 1);
    emit_int(event, "lineno", line->number);
    if (!str_equal(line->file, run->program->main.path))
        emit_str(event, "file", line->file);
    emit_milliseconds(event, "duration_ms", duration_us);
    emit_snapshot(&run->tracer.events, "out", out, masked);
    emit_frame_keys(event, run);
    emit_way_on(event, top, next);
    end_entry(&run->tracer.events);
}

void trace_start(Run *run, Activation *top)
{
    const Tracer *tracer = &run->tracer;
    if (journal_is_open(&tracer->events) || journal_is_open(&tracer->rows))
        privacy_begin(run, top->step);
    top->started_us = now_us();
}

void trace_step(Run *run, const Activation *top, Value out, const Step *next)
{
    const Step *step = top->step;
    Tracer *tracer = &run->tracer;
    if (!journal_begin(&tracer->events) && !journal_begin(&tracer->rows))
        return;
    Privacy privacy = step_privacy(run, step);
    bool masked = privacy_follow(run, step, privacy, out);
    if (step->op != OP_ERR)
        add_step_event(run, top, out, masked, next);
    if (begin_row(run, step, "success", privacy)) {
        emit_snapshot(&tracer->rows, "output", out, masked);
        end_entry(&tracer->rows);
    }
}

void trace_retry(Run *run, const Activation *top, int64_t count)
{
    Buf *out = begin_event(run, top, "node_id");
    if (!out)
        return;
    emit_object(out, "retry_attempt");
    emit_int(out, "attempt", top->attempts);
    emit_int(out, "count", count);
    emit_bool(out, "succeeded", false);
    emit_object_end(out);
    end_entry(&run->tracer.events);
}

void trace_plan(Run *run, size_t index, const AdapterCall *call, const HostAnswer *answer)
{
    Buf *out = begin_event(run, run_top(run), "node_id");
    if (!out)
        return;
    emit_object(out, "fanout_call");
    emit_int(out, "plan", (int64_t)index);
    emit_str(out, "adapter", call->adapter);
    emit_str(out, "verb", call->verb);
    emit_bool(out, "ok", !answer->error_code);
    emit_milliseconds(out, "duration_ms", answer->duration_us);
    emit_object_end(out);
    end_entry(&run->tracer.events);
}

void trace_signature_retry(Run *run, int64_t attempt)
{
    Buf *out = begin_event(run, run_top(run), "node_id");
    if (!out)
        return;
    emit_int(out, "signature_attempt", attempt);
    end_entry(&run->tracer.events);
}

void trace_handler(Run *run, const Activation *top, const Target *handler)
{
    privacy_taint(run, SLOT_ERROR, privacy_hides_failure(run));
    Buf *out = begin_event(run, top, "from_node");
    if (!out)
        return;
    emit_bool(out, "err_routed", true);
    emit_target(out, "handler", handler);
    end_entry(&run->tracer.events);
}

void trace_failure(Run *run, const Activation *top)
{
    Buf *out = begin_row(run, top->step, "fail", step_privacy(run, top->step));
    if (!out)
        return;
    emit_object(out, "output");
    emit_snapshot(&run->tracer.rows, "error", run->failure.message, privacy_hides_failure(run));
    emit_text(out, "type", run->failure.cause);
    emit_denial(out, run->failure.code);
    emit_object_end(out);
    end_entry(&run->tracer.rows);
}
