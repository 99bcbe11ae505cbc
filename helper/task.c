/* Reading a call's options and writing its answer. Runs in the helper. */
#include "helper/helper.h"

#include <errno.h>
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

CallStatus task_fail_from_errno(const Task *task, const char *action)
{
    return task_fail(task, CALL_FAILED, "%s failed: %s", action,
                     errno == ENOSPC   ? "the disk is full"
                     : errno == ELOOP  ? "links are not followed"
                     : errno == EMLINK ? "a file with several hard links is not opened"
                     : errno == ENXIO  ? "it is not a regular file"
                                       : strerror(errno));
}

CallStatus task_fail_over_quota(const Task *task)
{
    return task_fail(task, CALL_OVER_QUOTA, "storage quota exceeded: %lld bytes are left",
                     (long long)max_i64(task->room_bytes, 0));
}

bool task_has_room_to_reply(const Task *task)
{
    return !task->reply->failed && task->reply->len <= REPLY_MAX_BYTES && !task->heap->budget->spent;
}

CallStatus task_answer(const Task *task, const char *json)
{
    buf_add_c(task->reply, json);
    return task_has_room_to_reply(task)
               ? CALL_OK
               : task_fail(task, CALL_FAILED, "the result is larger than the limit of %zu bytes",
                           REPLY_MAX_BYTES);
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
