/* Filling in and reporting failures. Runs everywhere. */
#include "lib/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool error_set(Error *err, const char *code, const char *format, ...)
{
    Error fresh = {.code = code};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
    va_end(arguments);
    *err = fresh;
    return false;
}

bool error_from_errno(Error *err, const char *format, ...)
{
    const char *reason = strerror(errno);
    char action[sizeof err->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(action, sizeof action, format, arguments);
    va_end(arguments);
    return error_set(err, ERR_INTERNAL, "cannot %s: %s", action, reason);
}

void fatal(const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "%s: %s\n", program_invocation_short_name, message);
    _exit(1);
}

void *must(void *pointer)
{
    if (!pointer)
        fatal("out of memory");
    return pointer;
}
