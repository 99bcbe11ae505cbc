/* The adapters that the broker serves. Their verbs and tiers are rows of policy/catalog.c. */
#pragma once

#include "adapters/call.h"

typedef void AdapterStart(Call *call);

AdapterStart http_start, bridge_start, queue_start, cache_start, memory_start, ptc_runner_start,
    llm_query_start, llm_start, llm_chat_start;

/* `(tool/name …)` from PTC-Lisp. Its arguments are the name and a map. */
AdapterStart tool_start;

/* NULL for those that the engine serves. */
AdapterStart *adapter_start_of(const Adapter *adapter);

/* Whether the call could change anything outside its run. Work nested below it answers for itself. */
bool adapter_has_effect(const Call *call, bool is_tool);

/* UTF-8, not empty, and without control characters. */
bool adapter_is_name(Str name, size_t max_bytes);
