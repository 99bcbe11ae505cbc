/* What the files of the engine offer each other. */
#pragma once

#include "worker/ainl/run/run.h"

#define ERR_NO_LABEL "RUNTIME_LABEL_NOT_FOUND"
#define ERR_WHILE_LIMIT "RUNTIME_WHILE_LIMIT"

static inline size_t run_depth(const Run *run)
{
    return run->stack.len / sizeof(Activation);
}

static inline Activation *run_activation(const Run *run, size_t index)
{
    return &((Activation *)run->stack.ptr)[index];
}

/* The depth is not zero. */
static inline Activation *run_top(const Run *run)
{
    return (Activation *)(run->stack.ptr + run->stack.len) - 1;
}

/* engine.c. Entering a label may move the stack, so the caller is done with its activation. */
Flow run_enter(Run *run, const Target *target);
void run_sweep(Run *run);

/* Only where no value is held by C code alone. */
static inline void run_sweep_if_due(Run *run)
{
    if (heap_wants_sweep(run->context.heap))
        run_sweep(run);
}

/* steps.c */
typedef Flow StepStarter(Run *run, Activation *top, const Step *step);
extern StepStarter *const step_starters[OP_COUNT];
Flow step_resume(Run *run, Activation *top);             /* The label that the step entered has returned. */
void loop_restore_item(Run *run, const Activation *top); /* To what it was before the Loop. */

/* evaluate.c. A failure is left in the context. */
Value evaluate_call(Run *run, const Call *call);
Value evaluate_compound(Run *run, const Operand *operand);

static inline Value evaluate(Run *run, const Operand *operand)
{
    return operand->kind == OPERAND_WORD ? run->frame.values[operand->slot] : evaluate_compound(run, operand);
}

/* failure.c. Each sets `run->failure`, at the top activation's step, and returns FLOW_FAIL. */
Flow fail_from_context(Run *run);
Flow fail_with(Run *run, const char *code, Value message);
Flow fail_on_limit(Run *run, Limit limit);
Flow failure_recover(Run *run, Activation *top);

/* failure.c: `denied`, if that is what the code says. */
void emit_denial(Buf *out, const char *code);

/* calls.c */
typedef struct {
    Str adapter, verb;
    const Value *args;
    uint32_t count;
    const Builtin *builtin; /* For core. */
    const Refusal *refusal; /* NULL if the call is admitted. */
    bool is_inline;         /* Upstream leaves this kind of call out of its recordings. */
    uint32_t turn;          /* In a fanout, its place in the order of starting, from 1. */
} AdapterCall;

HostCall call_for_host(Run *run, const AdapterCall *call);
Value call_accounted(Run *run, const AdapterCall *call); /* Logged if the run is, and timed. */

Value call_for_step(Run *run, const Step *step);
Value call_for_function(Run *run, const Call *call, const Value *args);
Value call_perform(Run *run, const AdapterCall *call);

/* signatures.c. These give the envelope with `signature_ok` and `signature_violations`. */
Value envelope_judged(Run *run, const Annotation *annotation, Value envelope);
Value call_to_signature(Run *run, const Annotation *annotation, const AdapterCall *call);

/* fanout.c: `R fanout.ALL plans at_once`. */
Value fanout_all(Run *run, const AdapterCall *whole);

/* record.c: makes or replays the call, and writes it down. */
Value call_logged(Run *run, const AdapterCall *call);
void record_request(Run *run, const AdapterCall *call);
void record_outcome(Run *run, Value result, const char *code, Str message); /* No `code`: it succeeded. */
bool replay_has_call(const Run *run, const AdapterCall *call);              /* As the next entry. */
bool replay_has_turn(const Run *run, uint32_t turn); /* Whether the next entry is that call of a fanout. */
void record_duration(Run *run, Str adapter, int64_t microseconds);
void record_interruption(Run *run);

/* trace.c. For traced runs only. */
void tracer_init(Run *run);
void trace_start(Run *run, Activation *top);
void trace_step(Run *run, const Activation *top, Value out, const Step *next);
void trace_retry(Run *run, const Activation *top, int64_t count);
void trace_plan(Run *run, size_t index, const AdapterCall *call, const HostAnswer *answer);
void trace_signature_retry(Run *run, int64_t attempt);
void trace_handler(Run *run, const Activation *top, const Target *handler);
void trace_failure(Run *run, const Activation *top);

/* lineage.c: `reads`, `changes` and `loops`, for the top activation's step. */
void emit_lineage(Buf *out, const Run *run, const Step *step);

/* privacy.c. For traced runs only. */
typedef struct {
    bool takes_private;  /* Its operands give it a private value. */
    bool hides_operands; /* They may spell out a private value. */
    bool hides_result;
} Privacy;

Privacy step_privacy(const Run *run, const Step *step);
void privacy_begin(Run *run, const Step *step);
void privacy_note_builtin(Run *run, const Builtin *builtin, const Value *args, size_t count);
void privacy_note_call(Run *run, const AdapterCall *call); /* Each that the step makes. */
void privacy_taint(Run *run, Slot slot, bool tainted);

/* Passes the taint on to what a finished step has set. True if its result `out` must be masked. */
bool privacy_follow(Run *run, const Step *step, Privacy privacy, Value out);
bool privacy_hides_failure(const Run *run);

/*
 * meter.c: whether the frame is within max_frame_bytes. Unless `must_measure`, a large one may go
 * unmeasured.
 */
bool frame_fits(Run *run, bool must_measure);
