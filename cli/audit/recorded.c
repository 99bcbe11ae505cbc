/* The calls and flows that a trajectory shows. Rows are swept as they go by, so all that is kept is copied.
 */
#include "cli/audit/audit.h"

#include "cli/fields.h"
#include "cli/input.h"
#include "cli/trace/mask.h"
#include "cli/trace/trajectory.h"
#include "lib/json.h"
#include "lib/words.h"

#include <ctype.h>

enum { LISTED_MAX = 1000, PATH_END_MAX = 50, SHOWN_MAX_BYTES = 8 << 20, BYTES_A_NAME = 32 };

typedef struct {
    Heap *heap;
    Value annotations;
    Value calls, flows; /* Keyed by what makes one differ from another. */
    int64_t shown_left;
    bool is_truncated, is_approximate;
} Auditor;

typedef struct {
    const Row *row;
    const Frame *frame;
    Str adapter, verb;
    Value lisp, signature;
    size_t plan; /* From 1, in a fanout. */
} Outbound;

static void set_string(Heap *heap, Value map, const char *key, Str text)
{
    map_set_c(heap, map, key, value_string(heap, text));
}

static void add_site(Heap *heap, Value map, Site site)
{
    map_set_c(heap, map, "file", site.file.len ? value_string(heap, site.file) : value_null());
    field_set_count(heap, map, "line", site.line);
}

static void add_callee(Heap *heap, Value map, const Outbound *call)
{
    AUTO_BUF Buf verb = {.budget = heap->budget};
    for (size_t i = 0; i < call->verb.len; i++)
        buf_add_char(&verb, (char)toupper((unsigned char)call->verb.ptr[i]));
    set_string(heap, map, "adapter", call->adapter);
    set_string(heap, map, "verb", buf_str(&verb));
    add_site(heap, map, call->row->site);
    set_string(heap, map, "label", field_text(call->row->fields, "label"));
}

/* The entry for this call and these details, which is empty if it is new. Null if there is no more room. */
static Value entry_for(Auditor *auditor, Value entries, const Outbound *call, Str detail, Str more)
{
    Str parts[] = {call->row->site.file,
                   field_text(call->row->fields, "label"),
                   call->adapter,
                   call->verb,
                   detail,
                   more};
    AUTO_BUF Buf key = {.budget = auditor->heap->budget};
    buf_add_bytes(&key, (size_t[]){call->row->site.line, call->plan}, 2 * sizeof(size_t));
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        buf_add_bytes(&key, &parts[i].len, sizeof parts[i].len);
        buf_add(&key, parts[i]);
    }
    if (map_find(entries, buf_str(&key)))
        return map_get(entries, buf_str(&key));
    if (map_len(entries) == LISTED_MAX || (map_len(entries) && auditor->shown_left < (int64_t)key.len)) {
        auditor->is_truncated = true;
        return value_null();
    }
    auditor->shown_left -= (int64_t)key.len;
    map_set(auditor->heap, entries, value_string(auditor->heap, buf_str(&key)), value_map(auditor->heap, 0));
    return map_get(entries, buf_str(&key));
}

static Value path_to(Auditor *auditor, const Hop *last)
{
    size_t length = 0;
    for (const Hop *hop = last; hop; hop = hop->before)
        length++;
    Value places[2 * PATH_END_MAX];
    size_t first = COUNT_OF(places);
    size_t behind = 0;
    for (const Hop *hop = last; hop; hop = hop->before, behind++) {
        if (behind >= PATH_END_MAX && length - behind > PATH_END_MAX)
            continue;
        places[--first] = value_map(auditor->heap, 3);
        add_site(auditor->heap, places[first], hop->site);
        set_string(auditor->heap, places[first], "name", hop->name);
    }
    auditor->is_truncated |= length > COUNT_OF(places);
    return list_of(auditor->heap, places + first, COUNT_OF(places) - first);
}

static void note_flows(Auditor *auditor, const Outbound *call, const Taint *taint, const char *by)
{
    for (size_t i = 0; i < taint->count; i++) {
        Value flow = entry_for(auditor, auditor->flows, call, taint->hops[i]->origin, STR(""));
        if (flow.type == VALUE_NULL || map_len(flow))
            continue;
        set_string(auditor->heap, flow, "variable", taint->hops[i]->origin);
        add_callee(auditor->heap, flow, call);
        field_set_text(auditor->heap, flow, "by", by);
        map_set_c(auditor->heap, flow, "path", path_to(auditor, taint->hops[i]));
    }
}

/* `sees` is a set until the end. */
static void note_seen(Auditor *auditor, const Frame *frame, Value sees)
{
    for (size_t i = 0; i < frame_count(frame) && auditor->shown_left > 0; i++) {
        const Variable *variable = frame_at(frame, i);
        if (variable->run != frame->run || str_starts(variable->name, "_") || map_find(sees, variable->name))
            continue;
        map_set(auditor->heap, sees, value_string(auditor->heap, variable->name), value_null());
        auditor->shown_left -= BYTES_A_NAME + (int64_t)variable->name.len;
    }
    auditor->is_truncated |= auditor->shown_left <= 0;
}

static void describe_call(Heap *heap, Value entry, const Outbound *call)
{
    add_callee(heap, entry, call);
    if (call->plan)
        field_set_count(heap, entry, "plan", call->plan - 1);
    if (value_str(call->lisp).len)
        set_string(heap, entry, "lisp", value_str(call->lisp));
    if (value_str(call->signature).len)
        set_string(heap, entry, "signature", value_str(call->signature));
}

static void note_call(Auditor *auditor, Outbound call)
{
    if (!text_among(call.adapter, "ptc_runner llm_query llm fanout"))
        return;
    if (!str_is(call.adapter, "ptc_runner"))
        call.lisp = call.signature = value_null();
    Value entry = entry_for(auditor, auditor->calls, &call, value_str(call.lisp), value_str(call.signature));
    if (entry.type == VALUE_NULL)
        return;
    if (map_len(entry) == 0)
        describe_call(auditor->heap, entry, &call);
    field_set_count(auditor->heap, entry, "times", field_count(entry, "times") + 1);
    Value sees = field_object(auditor->heap, entry, "sees");
    uint32_t *births_seen = &sees.map->object.scratch; /* So that a call in a loop lists the frame once. */
    if (call_sees_frame(call.adapter, call.verb) && *births_seen != (uint32_t)call.frame->births)
        note_seen(auditor, call.frame, sees);
    *births_seen = (uint32_t)call.frame->births;
}

/* Null if the trajectory does not show it: an input, an expression, or a masked value. */
static Value value_of(const Outbound *call, size_t index)
{
    Argument argument = row_argument(call->row, index);
    Str written = value_str(argument.written);
    Str word = value_str(argument.plain);
    if (written.len)
        return str_starts(written, "\"") || str_starts(written, "'") ? argument.plain : value_null();
    const Variable *variable = frame_find(call->frame, str_skip(word, str_starts(word, "$")));
    Value value = variable                                      ? variable->value
                  : str_starts(word, "$") || text_is_name(word) ? value_null()
                                                                : argument.plain;
    return value_is_mask(value) ? value_null() : value;
}

static Value plans_of(const Outbound *call)
{
    Value plans = value_of(call, 0);
    Str text = plans.type == VALUE_NULL ? value_str(row_argument(call->row, 0).written) : value_str(plans);
    Error not_json;
    return plans.type == VALUE_LIST || json_read(call->frame->heap, text, &plans, &not_json) ? plans
                                                                                             : value_null();
}

/* Returns whether any of them is sent the public variables. */
static bool note_plans(Auditor *auditor, Outbound call, Value plans)
{
    bool sees_frame = false;
    for (size_t i = 0; i < list_len(plans); i++) {
        Value plan = list_at(plans, i);
        Outbound part = {call.row,
                         call.frame,
                         value_str(list_at(plan, 0)),
                         value_str(list_at(plan, 1)),
                         list_at(plan, 2),
                         list_at(plan, 3),
                         i + 1};
        note_call(auditor, part);
        sees_frame |= call_sees_frame(part.adapter, part.verb);
    }
    return sees_frame;
}

static void note_annotation(Auditor *auditor, const Row *row)
{
    if (field_text(row->step, "signature").len == 0)
        return;
    AUTO_BUF Buf key = {.budget = auditor->heap->budget};
    buf_add(&key, row->site.file);
    buf_printf(&key, "%s%zu", key.len ? ":" : "", row->site.line);
    if (!map_find(auditor->annotations, buf_str(&key)))
        map_set(auditor->heap, auditor->annotations, value_string(auditor->heap, buf_str(&key)),
                value_string(auditor->heap, field_text(row->step, "signature")));
}

static void note_row(void *context, const Row *row, const Intake *intake, const Follower *follower)
{
    Auditor *auditor = context;
    auditor->is_approximate |= follower->has_guessed;
    auditor->is_truncated |= follower->frame.is_truncated;
    note_annotation(auditor, row);
    if (row->adapter.len == 0)
        return;
    Outbound call = {row, &follower->frame, row->adapter, .verb = row->verb};
    call.lisp = value_of(&call, 0);
    call.signature = value_of(&call, 1).len ? value_of(&call, 1) : field(row->step, "signature");
    Value plans = str_is(row->adapter, "fanout") ? plans_of(&call) : value_null();
    note_flows(auditor, &call, &intake->arguments, "argument");
    if (plans.type != VALUE_LIST)
        note_call(auditor, call);
    if (plans.type != VALUE_LIST || note_plans(auditor, call, plans))
        note_flows(auditor, &call, &intake->context, "context");
}

static Value listed(Heap *heap, Value entries)
{
    Value list = value_list(heap, map_len(entries));
    for (size_t i = 0; i < map_len(entries); i++) {
        Value entry = map_at(entries, i).value;
        Value sees = field(entry, "sees");
        if (sees.type == VALUE_MAP)
            map_set_c(heap, entry, "sees", field_keys(heap, sees));
        list = list_append(heap, list, entry);
    }
    return list;
}

Value audit_trajectory(Heap *heap, int fd, const char *name)
{
    Auditor auditor = {heap, value_map(heap, 0), value_map(heap, 0), value_map(heap, 0),
                       .shown_left = SHOWN_MAX_BYTES};
    Value report = value_map(heap, 0);
    trajectory_read(heap, (TrajectoryReader){fd, name, true, note_row, &auditor}, report);
    if (field_is_true(report, "ok") && field_count(report, "count") == 0) {
        Error err; /* A run that never started leaves such a file, and that must not pass. */
        error_set(&err, ERR_INPUT_EMPTY, "%s has no steps", name);
        return service_failure(heap, &err);
    }
    map_set_c(heap, report, "steps", field(report, "count"));
    map_set_c(heap, report, "annotations", auditor.annotations);
    map_set_c(heap, report, "calls", listed(heap, auditor.calls));
    map_set_c(heap, report, "flows", listed(heap, auditor.flows));
    map_set_c(heap, report, "approximate", value_bool(auditor.is_approximate));
    map_set_c(heap, report, "truncated", value_bool(auditor.is_truncated));
    audit_conclude(heap, report, str_from(name), value_null());
    return report;
}
