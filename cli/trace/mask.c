/* Masking a row before any command sees it. AINL 1.8.1 masks nothing, and we do not follow copies as we run.
 */
#include "cli/trace/mask.h"

#include "cli/fields.h"
#include "lib/json.h"
#include "lib/words.h"
#include "policy/catalog.h"
#include "policy/firewall.h"

bool value_is_mask(Value value)
{
    return str_is(value_str(value), JSON_MASK);
}

static Value new_mask(Heap *heap)
{
    return value_string(heap, STR(JSON_MASK));
}

/* A list of arguments keeps its length. */
static void mask_operands(Heap *heap, const Row *row)
{
    for (size_t i = 0; i < map_len(row->step); i++) {
        Entry member = map_at(row->step, i);
        if (!row_shows_operand(row, value_str(member.key)))
            continue;
        for (size_t j = 0; j < list_len(member.value); j++)
            member.value.items->values[j] = new_mask(heap);
        if (member.value.type != VALUE_LIST)
            map_set(heap, row->step, member.key, new_mask(heap));
    }
}

/* The members that say how a call went, and not what it carried. */
static Value masked_envelope(Heap *heap, Value envelope)
{
    Value masked = value_map(heap, 0);
    for (size_t i = 0; i < map_len(envelope); i++) {
        Entry member = map_at(envelope, i);
        bool is_kept =
            text_among(value_str(member.key), "ok runtime status status_code signature_ok beam_metrics type");
        map_set(heap, masked, member.key, is_kept ? member.value : new_mask(heap));
    }
    return masked;
}

static Value masked_output(Heap *heap, const Row *row, Value output)
{
    const Adapter *adapter = catalog_find(row->adapter);
    bool is_envelope = adapter && adapter->tier == TIER_NETWORK && !name_is_private(row->destination);
    if (output.type == VALUE_MAP && (row->failed || is_envelope))
        return masked_envelope(heap, output);
    return output.type == VALUE_NULL ? output : new_mask(heap);
}

Variable mask_row(Heap *heap, Row *row, const Intake *intake)
{
    Firewall firewall = {.heap = heap};
    Variable output = {.value = field(row->fields, "output")};
    output.taint.has_private_keys = firewall_filter(&firewall, &output.value, "");
    map_set_c(heap, row->fields, "output",
              intake->hides_output ? masked_output(heap, row, output.value) : output.value);
    if (intake->hides_operands)
        mask_operands(heap, row);
    bool is_bare = map_len(row->inputs) == 0 || row->inputs.map == row->step.map;
    firewall_filter(&firewall, &row->inputs, "");
    row->step = is_bare ? row->inputs : field(row->inputs, "step");
    map_set_c(heap, row->fields, "inputs", row->inputs);
    output.taint.is_hidden = value_is_mask(output.value);
    if (output.taint.is_hidden) /* It may have been a dict. */
        output.value = value_map(heap, 0);
    return output;
}
