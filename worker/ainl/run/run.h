/*
 * One run of a program.
 *
 * Labels are activations on a stack of our own, so the depth of a workflow never touches the C stack.
 * Garbage is swept only between steps, when every live value is in the frame, in an activation or in this
 * struct.
 */
#pragma once

#include "worker/ainl/program.h"
#include "worker/ainl/run/journal.h"

/* What the engine does next. */
typedef enum {
    FLOW_STEP,   /* Start the top activation's step. */
    FLOW_RETURN, /* End the top activation with `result`. */
    FLOW_FAIL,   /* The top activation's step has met `failure`. */
} Flow;

/* Why an activation has another above it. */
typedef enum { WAIT_CALLEE, WAIT_BODY, WAIT_HANDLER } Wait;

typedef struct {
    const Label *label;
    const Step *step;
    const Step *active_err; /* The last Err that was passed. */
    int64_t visits;
    int64_t attempts; /* Re-runs of `step`. */
    Wait wait;
    bool condition;                           /* How the last If went. */
    bool item_was_set;                        /* A Loop's variable, before the loop. */
    bool item_was_tainted, items_are_tainted; /* Only when tracing. */
    Value item_before;
    Value items;
    int64_t turn, turn_limit;
    int64_t started_us; /* Only when tracing. */
} Activation;

typedef struct {
    const char *code;
    const char *cause;
    Value message;
    const char *op;
    Str label;
    int64_t step_index;
    Place place;
    size_t depth; /* Its activations lie undisturbed on the stack until it is handled. */
} Failure;

typedef struct {
    Value request; /* Kept alive, since the program's texts are slices of it. */
    Value inputs;
    Str entry; /* Empty for the program's own. */
    bool steps_only;
    bool trace, trajectory, record;
    Value replay_log; /* A list, or null. */
} RunOptions;

typedef struct {
    Journal events, rows;
    Entry *sorted_names;
    Buf keys; /* The items of `frame_keys`, as they were at this time of the frame's clock: */
    uint64_t keys_clock;
    int64_t row_count;
    bool *tainted;             /* For each slot; see privacy.c. */
    size_t tainted_in_context; /* How many of those a call that sends the frame would send. */
    AdapterSet tainted_stores;
    bool arguments_are_tainted, answer_is_tainted; /* Of the step that started last. */
    bool result_is_tainted;                        /* What the last J returned. */
} Tracer;

typedef struct {
    Journal journal;
    bool entry_is_open; /* A call has been written down, and its result has not. */
    size_t replayed;
    Buf durations[ADAPTER_PROVIDED_COUNT]; /* Of int64_t microseconds. */
} Recorder;

typedef struct {
    Value value;  /* As last measured. A root, so that no other value takes its address. */
    size_t bytes; /* Of its member of the frame. Zero if it was unset. */
} Measure;

typedef struct {
    Measure *measures; /* One for each slot. */
    uint64_t put_count;
    int64_t earned, spent;
    size_t live_bytes;
    bool is_behind;
    Buf text;
} FrameMeter;

typedef struct {
    Context context;
    Frame frame;
    Program *program;
    const int64_t *limits;
    int64_t steps_left, calls_left;
    bool is_traced;  /* It keeps a trace or a trajectory. */
    bool is_logged;  /* It records or replays its calls. */
    bool is_metered; /* It has a max_frame_bytes. */
    Buf stack;       /* Of Activation. */
    uint32_t *times_on_stack;
    Value result;
    Str culprit; /* The expression that made `context` fail, if one did. */
    Failure failure;
    Str entry_id;
    RunOptions options;
    Tracer tracer;
    Recorder recorder;
    FrameMeter meter;
} Run;

/* engine.c. True with `run->result`, or false with `run->failure`. */
void run_init(Run *run, Host *host, Program *program, const RunOptions *options);
bool run_execute(Run *run);

/* For `on_spent`: makes the end of the budget the run's failure, wherever the run had got to. */
void run_interrupt(Run *run, BudgetState cause);

/* failure.c: `error` and `error_structured`. */
void emit_failure(Buf *out, const Run *run);

/* record.c: `adapter_p95_ms`. */
void emit_latencies(Buf *out, Run *run);
