/* Recording an operation's failure. Runs in the worker. */
#include "worker/ainl/data/context.h"

#include <stdarg.h>
#include <stdio.h>

Value context_fail(Context *context, const char *code, const char *format, ...)
{
    if (context->failed)
        return value_null();
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context->error.message, sizeof context->error.message, format, arguments);
    va_end(arguments);
    context->error.code = code;
    context->failed = true;
    return value_null();
}

bool context_descend(Context *context, int depth)
{
    context_work(context, 1);
    if (depth > VALUE_DEPTH_MAX)
        context_fail(context, CAUSE_VALUE, "the value is nested more than %d deep", VALUE_DEPTH_MAX);
    return !context->failed;
}
