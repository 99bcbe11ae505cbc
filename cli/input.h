/* Reading the user's files. The path `-` is standard input. Every error names the file. */
#pragma once

#include "lib/error.h"
#include "lib/value.h"

/* Scripts find these in `error_kind`. The first three are AINL's. */
#define ERR_INPUT_NOT_FOUND "path_not_found"
#define ERR_INPUT_NOT_A_FILE "path_not_a_file"
#define ERR_INPUT_EMPTY "empty_source"
#define ERR_INPUT_UNREADABLE "path_unreadable"
#define ERR_INPUT_TOO_LARGE "input_too_large"
#define ERR_INPUT_NOT_UTF8 "not_utf8"
#define ERR_INPUT_LINE_ENDS "bad_line_ends"
#define ERR_INPUT_BAD_JSON "bad_json"

static inline bool input_is_stdin(const char *path)
{
    return strcmp(path, "-") == 0;
}

/* What messages call the file. */
static inline const char *input_name(const char *path)
{
    return input_is_stdin(path) ? "<stdin>" : path;
}

/* Sets `err` from errno, and returns false. */
bool input_fail(const char *name, Error *err);

/* A descriptor, or -1. */
MUST_USE int input_open(const char *path, Error *err);

/* UTF-8 text, without its byte order mark. */
MUST_USE bool input_read_text(Heap *heap, const char *path, Value *text, Error *err);
MUST_USE bool input_read_fd(Heap *heap, int fd, const char *name, Value *text, Error *err);

/* Fails on what is not UTF-8 text, naming the line. */
MUST_USE bool input_check_text(Str text, const char *name, Error *err);

/* Fails on source whose lines end in CR alone, which the compiler would take for one line. */
MUST_USE bool input_check_line_ends(Str source, const char *name, Error *err);

/* Fails on that too, and on a program that is blank, as a failed download or export leaves one. */
MUST_USE bool input_check_source(Str source, const char *name, Error *err);

/* A JSON value of the given type, which is VALUE_MAP or VALUE_LIST. */
MUST_USE bool input_parse_json(Heap *heap, Str text, const char *name, ValueType type, Value *value,
                               Error *err);
MUST_USE bool input_read_json(Heap *heap, const char *path, ValueType type, Value *value, Error *err);

/* A JSON object of our own. */
Value input_parse_built_in(Heap *heap, Str text);
