/* Reading a row. The file may be anyone's, so any field may be absent or of the wrong type. */
#include "cli/trace/row.h"

#include "cli/fields.h"
#include "cli/input.h"
#include "lib/json.h"
#include "lib/words.h"

/* clang-format off */
static const OpShape shapes[] = {
    {"Set", "name ref", .destination = "name"},
    {"X", "dst fn args", .destination = "dst"},
    {"R", "adapter target args >out", .destination = "out"},
    {"J", .layout = "var"},
    {"Call", "label >out", "out", .enters_label = true},
    {"If", "cond >then >else", .enters_label = true},
    {"Loop", "ref item >body >after", .enters_label = true},
    {"While", "cond >body >after", .enters_label = true},
    {"Err", "at_node_id >handler", .enters_label = true},
    {"Retry", .layout = "at_node_id count backoff_ms"},
    {"Filt", "name ref field cmp value", .destination = "name"},
    {"Sort", "name ref field order", .destination = "name"},
    {"CacheGet", "name key >out fallback", "out", "cache", .verb = "GET"},
    {"CacheSet", "name key value ttl_s", NULL, "cache", .verb = "SET"},
    {"QueuePut", "queue value >out", "out", "queue", .verb = "PUT"},
    {"Raise", .layout = "message"},
    {"", ">out", .destination = "out"}, /* Any other. */
};
/* clang-format on */

/* Whatever is in neither list is taken for an operand, so that a field we do not know is masked. */
static const char names[] =
    "op lineno name dst fn out adapter src req_op label file signature then else item body "
    "after inline handler at_node_id queue field cmp order ttl_s limit policy action";
static const char copies[] = "written entity fields raw";

static bool is_split_call(const Row *row)
{
    Str adapter = field_text(row->step, "adapter");
    return row_is(row, "R") && !memchr(adapter.ptr, '.', adapter.len);
}

bool row_shows_operand(const Row *row, Str key)
{
    return !text_among(key, names) && !(str_is(key, "target") && is_split_call(row));
}

bool row_is_operand(const Row *row, Str key)
{
    return row_shows_operand(row, key) && !text_among(key, copies);
}

/* In `R adapter.VERB a b`, the first argument is `target`. In `R adapter verb a b`, that is the verb. */
static size_t target_count(const Row *row)
{
    return row_is(row, "R") && !is_split_call(row);
}

size_t row_argument_count(const Row *row)
{
    return target_count(row) + list_len(field(row->step, "args"));
}

static Value argument_in(const Row *row, Value operands, size_t index)
{
    return index < target_count(row) ? field(operands, "target")
                                     : list_at(field(operands, "args"), index - target_count(row));
}

Argument row_argument(const Row *row, size_t index)
{
    return (Argument){argument_in(row, row->step, index),
                      argument_in(row, field(row->step, "written"), index)};
}

Site site_of(Value step)
{
    return (Site){field_text(step, "file"), field_count(step, "lineno")};
}

static void find_callee(Row *row)
{
    Str verb = str_from(row->op->verb);
    Str adapter = str_from(row->op->adapter);
    if (row_is(row, "R")) {
        verb = field_text(row->step, "adapter");
        adapter = str_cut(&verb, '.');
        verb = is_split_call(row) ? field_text(row->step, "target") : verb;
    }
    Str function = field_text(row->step, "fn");
    bool is_core = str_is(adapter, "core");
    row->function = is_core ? verb : str_skip(function, str_starts(function, "core.") ? strlen("core.") : 0);
    row->adapter = is_core ? STR("") : adapter;
    row->verb = is_core ? STR("") : verb;
}

static const OpShape *shape_named(Str name)
{
    const OpShape *shape = shapes;
    while (*shape->name && !str_is(name, shape->name))
        shape++;
    return shape;
}

static bool explain_damage(Str line, Error *err)
{
    static const char place[] = " at line 1,";
    const char *found = strstr(err->message, place);
    if (memchr(line.ptr, '\0', line.len))
        return error_set(err, ERR_INPUT_NOT_UTF8, "not UTF-8 text; is the file UTF-16?");
    if (found && input_check_line_ends(line, "the file", err))
        error_set(err, ERR_INPUT_BAD_JSON, "not JSON: %.*s at%s", (int)(found - err->message), err->message,
                  found + strlen(place));
    return false;
}

bool row_parse(Heap *heap, Str line, Row *row, Error *err)
{
    *row = (Row){0};
    if (!json_read(heap, line, &row->fields, err))
        return explain_damage(line, err);
    if (field(row->fields, "operation").type != VALUE_STRING)
        return error_set(err, ERR_INPUT_BAD_JSON, "not a trajectory's row: it has no `operation`");
    row->inputs = field(row->fields, "inputs");
    /* In AINL 1.8.1's steps-only mode, `inputs` is the bare step. */
    row->step = field(row->inputs, "step").type == VALUE_MAP ? field(row->inputs, "step") : row->inputs;
    row->op = shape_named(field_text(row->fields, "operation"));
    row->site = site_of(row->step);
    row->failed = str_is(field_text(row->fields, "outcome"), "fail");
    row->destination = row->op->destination ? field_text(row->step, row->op->destination) : STR("");
    find_callee(row);
    return true;
}
