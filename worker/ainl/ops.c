/* The table of steps. Pure data for the worker's compiler. */
#include "worker/ainl/ops.h"

#include "lib/words.h"

/* clang-format off */
const OpInfo ops[OP_COUNT] = {
    /* The arguments of X and R are any number of operands, so their readers and writer see to those. */
    [OP_X] = {"X", "X name function arguments…", {{"dst", .kind = FIELD_VARIABLE}}, .reads = READS_DOLLAR_NAMES},
    [OP_R] = {"R", "R adapter.VERB arguments… ->name",
              .fields = {{"out", FIELD_OUTPUT, .optional = true, .fallback = "res"}}},
    [OP_SET] = {"Set", "Set name value",
                {{"name", .kind = FIELD_VARIABLE}, {"ref", .kind = FIELD_OPERAND}}, .reads = READS_NAMES},
    [OP_J] = {"J", "J value", {{"var", FIELD_OPERAND, .optional = true, .fallback = "data"}}, .reads = READS_NAMES},
    [OP_IF] = {"If", "If condition ->Lthen ->Lelse",
               {{"cond", .kind = FIELD_CONDITION}, {"then", .kind = FIELD_LABEL},
                {"else", FIELD_LABEL, .index = 1, .optional = true}},
               READS_NAMES, EFFECT_CONTROL, .kind = KIND_CONTROL},
    [OP_CALL] = {"Call", "Call Llabel ->name",
                 {{"label", .kind = FIELD_LABEL}, {"out", FIELD_OUTPUT, .optional = true}},
                 .effect = EFFECT_CONTROL, .kind = KIND_CALL},
    [OP_LOOP] = {"Loop", "Loop list item ->Lbody ->Lafter",
                 {{"ref", .kind = FIELD_OPERAND}, {"item", .kind = FIELD_VARIABLE},
                  {"body", .kind = FIELD_LABEL}, {"after", FIELD_LABEL, .index = 1}},
                 .effect = EFFECT_CONTROL, .kind = KIND_CONTROL},
    [OP_WHILE] = {"While", "While condition ->Lbody ->Lafter limit=N",
                  {{"cond", .kind = FIELD_CONDITION}, {"body", .kind = FIELD_LABEL},
                   {"after", FIELD_LABEL, .index = 1}, {"limit", FIELD_LIMIT, .optional = true}},
                  .effect = EFFECT_CONTROL, .kind = KIND_CONTROL},
    [OP_ERR] = {"Err", "Err @nK ->Lhandler",
                {{"at_node_id", FIELD_GUARD, .optional = true}, {"handler", .kind = FIELD_LABEL}},
                .effect = EFFECT_META, .kind = KIND_META},
    [OP_RETRY] = {"Retry", "Retry @nK count backoff_ms exponential",
                  {{"at_node_id", FIELD_GUARD, .optional = true},
                   {"count", FIELD_OPERAND, .optional = true, .fallback = "3"},
                   {"backoff_ms", FIELD_OPERAND, .index = 1, .optional = true, .fallback = "0"},
                   {"backoff_strategy", FIELD_NAME, .index = 1, .optional = true, .choices = "fixed exponential"}},
                  .effect = EFFECT_CONTROL, .kind = KIND_CONTROL},
    [OP_FILT] = {"Filt", "Filt name list field == value",
                 {{"name", .kind = FIELD_VARIABLE}, {"ref", .kind = FIELD_OPERAND}, {"field", .kind = FIELD_NAME},
                  {"cmp", FIELD_NAME, .index = 1}, {"value", FIELD_OPERAND, .index = 1}},
                 .reads = READS_NAMES},
    [OP_SORT] = {"Sort", "Sort name list field desc",
                 {{"name", .kind = FIELD_VARIABLE}, {"ref", .kind = FIELD_OPERAND}, {"field", .kind = FIELD_NAME},
                  {"order", FIELD_NAME, .index = 1, .optional = true, .fallback = "asc", .choices = "asc desc"}},
                 .reads = READS_NAMES},
    [OP_CACHE_GET] = {"CacheGet", "CacheGet cache key ->name fallback",
                      {{"name", .kind = FIELD_NAME}, {"key", .kind = FIELD_OPERAND},
                       {"out", FIELD_OUTPUT, .optional = true, .fallback = "data"},
                       {"fallback", FIELD_OPERAND, .index = 1, .optional = true}},
                      READS_NAMES, EFFECT_IO_READ, KIND_CACHE_READ, "cache", "GET", "C"},
    [OP_CACHE_SET] = {"CacheSet", "CacheSet cache key value ttl_s",
                      {{"name", .kind = FIELD_NAME}, {"key", .kind = FIELD_OPERAND},
                       {"value", FIELD_OPERAND, .index = 1},
                       {"ttl_s", FIELD_NAME, .index = 1, .optional = true, .fallback = "0"}},
                      READS_NAMES, EFFECT_IO_WRITE, KIND_CACHE_WRITE, "cache", "SET", "C"},
    [OP_QUEUE_PUT] = {"QueuePut", "QueuePut queue value ->name",
                      {{"queue", .kind = FIELD_NAME}, {"value", .kind = FIELD_OPERAND},
                       {"out", FIELD_OUTPUT, .optional = true}},
                      READS_NAMES, EFFECT_IO_WRITE, KIND_QUEUE, "queue", "Put", "Q"},
    [OP_TX] = {"Tx", "Tx begin name", {{"action", FIELD_NAME, .index = 1}, {"name", .kind = FIELD_NAME}},
               READS_NOTHING, EFFECT_IO_WRITE, KIND_TXN, "txn", NULL, "Txn"},
    [OP_ENF] = {"Enf", "Enf policy", {{"policy", .kind = FIELD_NAME}}, .declaration = "Pol"},
    [OP_MEMORY_MERGE] = {"memory.merge", "memory.merge pattern Llabel ->name",
                         {{"pattern", .kind = FIELD_OPERAND}, {"label_id", FIELD_NAME, .optional = true},
                          {"out", FIELD_OUTPUT, .optional = true, .fallback = "mm_result"}},
                         READS_NAMES, EFFECT_IO_READ, KIND_MEMORY_READ, "memory", "recall_pattern", NULL},
    [OP_PERSONA_UPDATE] = {"persona.update", "persona.update trait strength source edge",
                           {{"trait_name", .kind = FIELD_OPERAND}, {"strength", FIELD_OPERAND, .index = 1},
                            {"learned_from", FIELD_OPERAND, .index = 2, .optional = true},
                            {"edge_type", FIELD_OPERAND, .index = 3, .optional = true}},
                           READS_NAMES, EFFECT_IO_WRITE, KIND_MEMORY_WRITE, "ainl_graph_memory", "persona_update",
                           NULL},
    [OP_GRAPH_MEMORY] = {"MemoryExecute", .effect = EFFECT_IO_WRITE, .adapter = "ainl_graph_memory",
                         .verb = "memory_execute"},
    [OP_BRANCH] = {"If", "if condition:", {{"cond", .kind = FIELD_CONDITION}},
                   READS_NAMES, EFFECT_CONTROL, .kind = KIND_CONTROL},
    [OP_RAISE] = {"Raise", "err message", {{"message", FIELD_OPERAND, .optional = true, .fallback = "error"}},
                  .reads = READS_DOLLAR_NAMES},
    [OP_INVALID] = {.name = "Invalid"},
};
/* clang-format on */

static Op find_before(Op end, Str name)
{
    for (Op op = 0; name.len && op < end; op++)
        if (ops[op].name[0] == name.ptr[0] && str_is(name, ops[op].name))
            return op;
    if (str_is(name, "ForEach") || str_is(name, "Filter"))
        return str_is(name, "ForEach") ? OP_LOOP : OP_FILT;
    return str_is(name, "MemoryMerge") ? OP_MEMORY_MERGE : OP_INVALID;
}

Op op_of_keyword(Str word)
{
    return find_before(OP_GRAPH_MEMORY, word);
}

Op op_of_ir_name(Str name)
{
    return text_among(name, "MemoryRecall MemorySearch MemoryPatch") ? OP_GRAPH_MEMORY
                                                                     : find_before(OP_INVALID, name);
}

bool op_keyword_ends_call(Str word)
{
    Op op = op_of_keyword(word);
    return op < OP_MEMORY_MERGE && str_is(word, ops[op].name);
}

uint32_t op_operand_count(Op op)
{
    uint32_t count = 0;
    for (const Field *field = ops[op].fields; field->name; field++)
        count += field->kind == FIELD_OPERAND || field->kind == FIELD_CONDITION;
    return count;
}
