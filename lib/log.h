/* The operator's log: one JSON object a line, on stderr. Whatever a field holds stays inside its string. */
#pragma once

#include "lib/str.h"

typedef enum { LOG_ROUTINE, LOG_TROUBLE } LogLevel;

/* A text field, or a number if `text.ptr` is NULL. */
typedef struct {
    const char *key;
    Str text;
    int64_t number;
} LogField;

/* Leaves out routine events from now on. */
void log_be_quiet(void);

void log_fields(LogLevel level, const char *event, const LogField *fields, size_t count);

#define LOG_EVENT(level, event, ...)                                                                         \
    log_fields(level, event, (LogField[]){__VA_ARGS__}, COUNT_OF(((LogField[]){__VA_ARGS__})))
#define LOG_TEXT(name, string)                                                                               \
    {                                                                                                        \
        .key = (name), .text = str_from(string)                                                              \
    }
#define LOG_NUMBER(name, value)                                                                              \
    {                                                                                                        \
        .key = (name), .number = (value)                                                                     \
    }
