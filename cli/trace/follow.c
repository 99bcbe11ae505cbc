/*
 * The rules by which private values spread. Our rows list the variables that they read, as the compiler found
 * them. AINL 1.8.1 has no nested operands, so each of its operands is a name or a literal; where a row does
 * not show which, the value is hidden.
 */
#include "cli/trace/follow.h"

#include "cli/fields.h"
#include "lib/words.h"
#include "policy/catalog.h"

#include <ctype.h>

/* The functions whose result is made of their arguments' parts, with each key where it was. */
static const char keepers[] = "get put obj arr push merge ite if id echo len";

Follower follower_new(Heap *heap, bool keeps_values)
{
    return (Follower){frame_new(heap, keeps_values), .hidden_adapters = value_map(heap, 0)};
}

void follower_mark(const Follower *follower)
{
    frame_mark(&follower->frame);
    value_mark(follower->result.value);
    value_mark(follower->hidden_adapters);
}

void follower_free(Follower *follower)
{
    frame_free(&follower->frame);
}

bool call_sees_frame(Str adapter, Str verb)
{
    return text_among(adapter, "llm_query fanout") ||
           (str_is(adapter, "ptc_runner") && str_is_nocase(verb, "RUN"));
}

bool text_is_name(Str text)
{
    for (size_t i = 0; i < text.len; i++) {
        unsigned char byte = (unsigned char)text.ptr[i];
        if (byte < 0x80 && byte != '_' && !(i ? isalnum(byte) : isalpha(byte)))
            return false;
    }
    return text.len > 0;
}

static bool holds(Str text, const char *part)
{
    return memmem(text.ptr, text.len, part, strlen(part)) != NULL;
}

void follow_damage(Follower *follower, Str line)
{
    bool has_hidden = holds(line, "\"_") || holds(line, "\"$_");
    for (size_t i = 0; i < frame_count(&follower->frame); i++)
        has_hidden |= frame_at(&follower->frame, i)->taint.is_hidden;
    follower->has_read_private |= has_hidden;
}

/* False if no row has set the variable. */
static bool read_variable(Follower *follower, Str name, Site site, Intake *intake)
{
    Variable variable = frame_read(&follower->frame, name, site);
    taint_add(&follower->frame, &intake->arguments, &variable.taint);
    intake->family = frame_join(&follower->frame, intake->family, variable.family);
    return variable.name.len > 0;
}

/* A name that no row has set is an input, a literal, a loop's item, or was set on a damaged line. */
static void read_name(Follower *follower, Str name, Site site, Intake *intake)
{
    if (!read_variable(follower, name, site, intake) && follower->has_read_private)
        intake->arguments.is_hidden = follower->has_guessed = true;
}

static void read_names(Follower *follower, Value names, Site site, Intake *intake)
{
    for (size_t i = 0; i < list_len(names); i++)
        read_name(follower, value_str(list_at(names, i)), site, intake);
}

/* Rows do not show where a turn begins, so the item keeps what the body has made of it as well. */
static void follow_loops(Follower *follower, Value loops)
{
    Frame *frame = &follower->frame;
    for (size_t i = 0; i < list_len(loops); i++) {
        Value loop = list_at(loops, i);
        Intake item = {0};
        read_names(follower, field(loop, "reads"), site_of(loop), &item);
        if (!frame_enter_loop(frame, i, field_text(loop, "item"), site_of(loop).line))
            read_variable(follower, field_text(loop, "item"), site_of(loop), &item);
        frame_assign(frame, field_text(loop, "item"), site_of(loop),
                     (Variable){.taint = item.arguments, .family = item.family});
    }
    frame_leave_loops(frame, list_len(loops));
}

static bool is_key_position(const Row *row, size_t index)
{
    return str_is_nocase(row->function, "obj")   ? index % 2 == 0
           : str_is_nocase(row->function, "put") ? index == 1
                                                 : str_is_nocase(row->function, "get") && index > 0;
}

static Str without_dollar(Str word)
{
    return str_skip(word, str_starts(word, "$"));
}

static void read_word(Follower *follower, const Row *row, Str word, bool is_key, Intake *intake)
{
    Str name = without_dollar(word);
    bool is_set = frame_find(&follower->frame, name) != NULL;
    bool is_itself = !is_set && name.len == word.len && str_equal(word, field_text(row->fields, "output"));
    if (is_key && !is_set)
        intake->names_private_key |= str_starts(word, "_") || holds(word, "._");
    else if (is_set || (text_is_name(name) && !is_itself && !text_among(word, "null true false")))
        read_name(follower, name, row->site, intake);
}

static void read_words(Follower *follower, const Row *row, Intake *intake)
{
    for (size_t i = 0; i < row_argument_count(row); i++)
        read_word(follower, row, value_str(row_argument(row, i).plain), is_key_position(row, i), intake);
    for (size_t i = 0; i < map_len(row->step); i++) {
        Entry member = map_at(row->step, i);
        if (row_is_operand(row, value_str(member.key)) && !str_is(value_str(member.key), "target"))
            read_word(follower, row, value_str(member.value), false, intake);
    }
}

static void read_context(Frame *frame, Intake *intake)
{
    for (size_t i = 0; i < frame_count(frame); i++) {
        const Variable *variable = frame_at(frame, i);
        if (variable->taint.is_hidden && variable->run == frame->run && !str_starts(variable->name, "_"))
            taint_add(frame, &intake->context, &variable->taint);
    }
}

/* A step that enters a label passes on that label's result or failure, whatever its own operand was. */
static void read_outcome(Follower *follower, const Row *row, Intake *intake)
{
    if (row->failed) {
        read_variable(follower, STR("_error"), row->site, intake);
        return;
    }
    bool has_result = field(row->fields, "output").type != VALUE_NULL;
    intake->arguments = has_result ? follower->result.taint : (Taint){0};
    intake->family = follower->result.family;
    if (has_result && (row_is(row, "Loop") || row_is(row, "While")))
        read_variable(follower, STR("_loop_last"), row->site, intake);
}

/* `_key=abc` spells out what `_key` may be. */
static bool compares_private(const Row *row)
{
    Str condition = field_text(row->step, "cond");
    return holds(condition, "=") &&
           (str_starts(without_dollar(condition), "_") || holds(condition, "=_") || holds(condition, "$_"));
}

static Str dict_put_into(const Row *row)
{
    Str first = without_dollar(value_str(row_argument(row, 0).plain));
    return str_is_nocase(row->function, "put") && text_is_name(first) ? first : STR("");
}

static bool gives_private_back(const Follower *follower, const Row *row)
{
    return row->adapter.len && map_len(follower->hidden_adapters) &&
           (map_find(follower->hidden_adapters, row->adapter) || str_is(row->adapter, "fanout") ||
            map_find(follower->hidden_adapters, STR("fanout")));
}

static bool exposes_private_key(const Row *row, const Intake *intake)
{
    bool keeps_keys = row->function.len == 0 || text_among_nocase(row->function, keepers);
    bool takes_it = intake->names_private_key && str_is_nocase(row->function, "get");
    return takes_it || (intake->arguments.has_private_keys && !keeps_keys);
}

static void begin_run(Follower *follower)
{
    follower->frame.run++;
    follower->result = (Variable){.taint.is_hidden = follower->result.taint.is_hidden};
}

Intake follow_input(Follower *follower, const Row *row)
{
    Value id = field(row->fields, "step_id");
    if (follower->frame.run == 0 || ((id.type == VALUE_INT || id.type == VALUE_FLOAT) && number_of(id) == 0))
        begin_run(follower);
    Intake intake = {.put_into = dict_put_into(row)};
    follow_loops(follower, field(row->inputs, "loops"));
    if (field(row->inputs, "reads").type == VALUE_LIST)
        read_names(follower, field(row->inputs, "reads"), row->site, &intake);
    else
        read_words(follower, row, &intake);
    if (row->op->enters_label)
        read_outcome(follower, row, &intake);
    if (call_sees_frame(row->adapter, row->verb))
        read_context(&follower->frame, &intake);

    bool sets_private = name_is_private(row->destination) || name_is_private(intake.put_into);
    intake.hides_operands = sets_private || intake.names_private_key || compares_private(row);
    /* An adapter can echo what it was given, and AINL 1.8.1's errors quote the step's source. */
    intake.hides_output = sets_private || intake.arguments.is_hidden || intake.context.is_hidden ||
                          gives_private_back(follower, row) || exposes_private_key(row, &intake) ||
                          (row->failed && intake.hides_operands);
    return intake;
}

static void follow_call(Follower *follower, const Row *row, const Intake *intake)
{
    const Adapter *adapter = catalog_find(row->adapter);
    if (intake->arguments.is_hidden && adapter && adapter->tier != TIER_NETWORK)
        map_set_c(follower->frame.heap, follower->hidden_adapters, adapter->name, value_null());
}

static void follow_changes(Follower *follower, const Row *row, Str put_into, const Taint *stored)
{
    Value changed = field(row->inputs, "changes");
    for (size_t i = 0; i < list_len(changed); i++)
        frame_store(&follower->frame, value_str(list_at(changed, i)), row->site, stored);
    if (!map_find(row->inputs, STR("reads")) && put_into.len)
        frame_store(&follower->frame, put_into, row->site, stored);
}

/* Which turn of a loop returned last is not recorded, so once hidden its variable stays so. */
static void follow_return(Follower *follower, const Row *row, Variable result)
{
    static const char *const names[] = {"_loop_last", "_while_last"};
    follower->result = result;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        result.taint.is_hidden |= frame_read(&follower->frame, str_from(names[i]), row->site).taint.is_hidden;
        frame_assign(&follower->frame, str_from(names[i]), row->site, result);
    }
}

/* What comes back from an adapter starts no flow: its way out was one already. */
void follow_output(Follower *follower, const Row *row, const Intake *intake, Variable output)
{
    Frame *frame = &follower->frame;
    Taint shown = output.taint;
    output.taint = row->adapter.len ? (Taint){0} : intake->arguments;
    output.taint.is_hidden = intake->hides_output || shown.is_hidden;
    output.taint.has_private_keys = shown.has_private_keys;
    if (output.value.type >= VALUE_LIST)
        output.family = intake->family && row->adapter.len == 0 ? intake->family : ++frame->last_family;
    follower->has_read_private |=
        intake->hides_output && output.value.type == VALUE_LIST && !map_find(row->inputs, STR("reads"));
    follow_call(follower, row, intake);
    follow_changes(follower, row, intake->put_into, &output.taint);
    if (row->failed)
        frame_assign(frame, STR("_error"), row->site, (Variable){.taint = output.taint});
    else if (row_is(row, "J") && output.value.type != VALUE_NULL)
        follow_return(follower, row, output);
    if (!row->failed && row_is(row, "Call"))
        frame_assign(frame, STR("_call_result"), row->site, output);
    if (!row->failed && row->destination.len)
        frame_assign(frame, row->destination, row->site, output);
}
