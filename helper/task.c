/* Reading a call's options and writing its answer. Runs in the helper. */
#include "helper/helper.h"

#include <stdarg.h>
#include <stdio.h>

CallStatus task_fail(const Task *task, CallStatus status, const char *format, ...)
{
    Error err;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err.message, sizeof err.message, format, arguments);
    va_end(arguments);
    buf_free(task->reply);
    buf_add_c(task->reply, err.message);
    return status;
}

CallStatus task_succeed(const Task *task, Value result)
{
    Error err;
    if (task->heap->budget->spent ||
        !json_write_at_most(task->reply, result, JSON_NON_FINITE, PAYLOAD_MAX_BYTES / 2, &err) ||
        task->reply->len > PAYLOAD_MAX_BYTES / 2)
        return task_fail(task, CALL_FAILED, "the result is larger than the limit of %zu bytes",
                         PAYLOAD_MAX_BYTES / 2);
    return CALL_OK;
}

bool task_permits(const Task *task, const char *option)
{
    Value given = map_get(task->options, str_from(option));
    return task->options.type == VALUE_NULL || (given.type == VALUE_BOOL && given.boolean);
}

double task_amount(const Task *task, const char *option, double if_absent)
{
    Value given = map_get(task->options, str_from(option));
    return given.type == VALUE_INT     ? (double)given.integer
           : given.type == VALUE_FLOAT ? given.real
                                       : if_absent;
}

bool task_lists(const Task *task, const char *option, const char *name)
{
    Value names = map_get(task->options, str_from(option));
    for (size_t i = 0; i < list_len(names); i++)
        if (str_is_nocase(value_str(list_at(names, i)), name))
            return true;
    return list_len(names) == 0;
}
