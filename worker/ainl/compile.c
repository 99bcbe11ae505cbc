/* The order of the compiler's stages. Runs in the worker. */
#include "worker/ainl/compile.h"

#include "worker/ainl/check/check.h"
#include "worker/ainl/read/ir.h"
#include "worker/ainl/read/link.h"
#include "worker/ainl/read/reader.h"

/* IR keeps no declarations, so the rules of strict mode are for source alone. */
static void check_source(Program *program, const CompileOptions *options)
{
    if (options->strict || options->wants_warnings) {
        check_structure(program);
        check_definitions(program, options->inputs);
    }
    if (options->strict_reachability)
        check_reachability(program);
}

bool compile(Program *program, Heap *heap, const CompileOptions *options)
{
    bool from_ir = options->ir.type == VALUE_MAP;
    program_init(program, heap, options->source_name);
    program->diagnostics.strict = options->strict && !from_ir;
    program->diagnostics.wants_warnings = options->wants_warnings;
    if (from_ir)
        ir_read(program, options->ir);
    else
        source_read_main(program, options->code, &options->modules);
    link_program(program);
    link_annotations(program);
    if (!from_ir)
        check_source(program, options);
    if (options->wants_warnings)
        check_slips(program, options->inputs);
    return program->diagnostics.error_count == 0;
}
