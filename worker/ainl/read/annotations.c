/* Tying each `# signature:` comment to its call, and reading it. Runs in the worker, on a tenant's text. */
#include "worker/ainl/data/shapes.h"
#include "worker/ainl/read/link.h"

static bool gives_envelope(const Step *step)
{
    return step->op == OP_R && host_sends_frame(step->use.adapter, step->verb);
}

/* Of the steps on the line of `first`: the last call to a runner, or else the last Call. */
static Step *choose_step(Step *first, Budget *budget)
{
    Step *chosen = NULL;
    for (Step *step = first; step && step->line == first->line; step = step->following) {
        if (gives_envelope(step) || (step->op == OP_CALL && !(chosen && gives_envelope(chosen))))
            chosen = step;
        budget_work(budget, 1);
    }
    return chosen;
}

static void link_annotation(Program *program, Annotation *annotation)
{
    Diagnostics *all = &program->diagnostics;
    Place place = {annotation->line, program->main.is_ir ? STR("") : annotation->text, NULL};
    Error err;
    annotation->shape = shape_read(&program->arena, annotation->text, &err);
    if (!annotation->shape)
        diagnose(all, LEVEL_WARNING, "AINL_SIGNATURE_METADATA_INVALID", place, "%s", err.message);
    annotation->step = choose_step(annotation->step, program->heap->budget);
    if (annotation->step)
        annotation->step->annotation = annotation;
    else if (annotation->shape)
        diagnostic_suggest(
            all,
            diagnose(all, LEVEL_WARNING, "AINL_SIGNATURE_UNUSED", place,
                     "nothing is checked against this signature"),
            "put it on, or just above, the line of a ptc_runner or llm_query call, or of a Call");
}

void link_annotations(Program *program)
{
    for (Annotation *annotation = program->annotations; annotation; annotation = annotation->next)
        link_annotation(program, annotation);
}
