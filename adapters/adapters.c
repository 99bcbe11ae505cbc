/* The table of adapters' entry points, and checks that they share. Runs in the broker. */
#include "adapters/adapters.h"

#include "adapters/runner.h"

#include <unistr.h>

AdapterStart *adapter_start_of(const Adapter *adapter)
{
    static AdapterStart *const starts[ADAPTER_PROVIDED_COUNT] = {
        [ADAPTER_HTTP] = http_start,           [ADAPTER_QUEUE] = queue_start,
        [ADAPTER_CACHE] = cache_start,         [ADAPTER_MEMORY] = memory_start,
        [ADAPTER_SQLITE] = call_folder,        [ADAPTER_FS] = call_folder,
        [ADAPTER_BRIDGE] = bridge_start,       [ADAPTER_PTC_RUNNER] = ptc_runner_start,
        [ADAPTER_LLM_QUERY] = llm_query_start, [ADAPTER_LLM] = llm_start,
    };
    return starts[catalog_id(adapter)];
}

bool adapter_has_effect(const Call *call, bool is_tool)
{
    if (is_tool)
        return json_object_object_get(document_get(call->tenant->tools, value_str(call_arg(call, 0))),
                                      "url") != NULL;
    bool stays_inside = catalog_id(call->adapter) == ADAPTER_PTC_RUNNER && !runner_is_outside(call);
    return call->adapter->verbs[call->verb].effect == EFFECT_IO_WRITE && !stays_inside;
}

bool adapter_is_name(Str name, size_t max_bytes)
{
    for (size_t i = 0; i < name.len; i++)
        if ((unsigned char)name.ptr[i] < ' ')
            return false;
    return name.len && name.len <= max_bytes && !u8_check((const uint8_t *)name.ptr, name.len);
}
