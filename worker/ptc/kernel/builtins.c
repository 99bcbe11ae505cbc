/* The builtins that ask the broker for something. Whether they may is the broker's decision, not theirs. */
#include "worker/ptc/builtins/library.h"
#include "worker/ptc/convert.h"
#include "worker/ptc/kernel/journal.h"
#include "worker/ptc/kernel/missions.h"
#include "worker/ptc/kernel/object.h"

static Value exported(Session *session, Term term)
{
    Converter converter = {.lisp = &session->lisp, .heap = &session->host->heap};
    Value value = convert_out(&converter, term);
    if (converter.problem)
        lisp_fail(&session->lisp, FAULT_TYPE, "%s", converter.problem);
    return value;
}

static Term ask_model(Lisp *lisp, Args args)
{
    Session *session = session_of(lisp);
    Value messages = exported(session, expect_type(lisp, args.at[0], IS_VECTOR, "a vector of messages"));
    if (!environment_of(lisp))
        lisp_fail(lisp, session_refusal(session, FAULT_KERNEL),
                  "only a run with a manifest can ask the model");
    Error err;
    bool has_query = grant_admits(&session->host->grant, (Use){STR("llm_query"), EFFECT_IO_WRITE}, &err);
    journal_flush(session);
    int64_t started_us = now_us();
    session_begin_call(session);
    Value answer = session_ask(session, has_query ? "llm_query" : "llm", "CHAT", LIST(session, messages));
    journal_model_exchange(session, messages, answer, value_float((double)(now_us() - started_us) / 1000));
    session_end_call(session);
    Term reply = term_of(TERM_MAP);
    record_put(lisp, &reply, "content", convert_in(lisp, part_of(part_of(answer, "value"), "content")));
    record_put(lisp, &reply, "model", convert_in(lisp, part_of(part_of(answer, "value"), "model")));
    record_put(lisp, &reply, "error", convert_in(lisp, part_of(answer, "error")));
    session_sweep(session);
    return reply;
}

enum { RUNS, OPEN, READ };

static Term analyse(Lisp *lisp, Args args)
{
    static const char verbs[][8] = {[RUNS] = "RUNS", [OPEN] = "OPEN", [READ] = "READ"};
    Session *session = session_of(lisp);
    Value options = exported(session, expect_map(lisp, arg_or_nil(args, args.variant != RUNS)));
    Value arguments = args.variant == RUNS
                          ? LIST(session, options)
                          : LIST(session, text_of(session, expect_str(lisp, args.at[0])), options);
    Value answer = session_ask(session, "ptc_runner", verbs[args.variant], arguments);
    if (map_find(answer, STR("error")))
        lisp_fail(lisp, FAULT_EVIDENCE, "%.*s", STR_ARG(value_str(part_of(answer, "error"))));
    Term page = convert_in(lisp, part_of(answer, "value"));
    session_sweep(session);
    return page;
}

const Builtin kernel_builtins[] = {
    {{"kernel/eval", 2, 2, "mission source",
      "Runs a program in a mission, and gives a map with its :outcome."},
     mission_evaluate,
     0},
    {{"kernel/describe", 1, 1, "mission",
      "What a mission's programs are told of: :exports, :tools and :data."},
     mission_describe,
     0},
    {{"kernel/ask", 1, 1, "messages",
      "Sends [{:role r :content s} ...] to the model. Gives :content or :error."},
     ask_model,
     0},
    {{"analysis/runs", 0, 1, "options?",
      "A page of the recorded runs, newest first. Takes limit and cursor."},
     analyse,
     RUNS},
    {{"analysis/open", 1, 1, "run-id", "A recorded run, with the size of each collection."}, analyse, OPEN},
    {{"analysis/read", 2, 2, "run-id options",
      "A page of a run's items. Takes collection, id, limit and cursor."},
     analyse,
     READ},
    {.run = NULL},
};
