/* Signatures for AINL's values. Runs in the worker, on a tenant's text and a runner's result. */
#include "worker/ainl/data/shapes.h"

#include "worker/signature.h"

const Shape *shape_read(Arena *arena, Str text, Error *err)
{
    Signature signature;
    budget_work(arena->budget, 1 + text.len);
    return signature_parse(arena, text, SIGNATURE_LENIENT, &signature, err) ? signature.result : NULL;
}

Value shape_violations(Heap *heap, const Shape *shape, Value value)
{
    CLEANUP(arena_free) Arena scratch = {.budget = heap->budget};
    AUTO_BUF Buf text = {.budget = heap->budget};
    Value sentences = value_list(heap, 0);
    Misfits found = {0};
    if (signature_check(&scratch, shape, &shape_access_json, &value, &found))
        return sentences;
    for (size_t i = 0; i < min_size(found.count, COUNT_OF(found.at)); i++) {
        text.len = 0;
        misfit_write(&text, &found.at[i]);
        sentences = list_append(heap, sentences, value_string(heap, buf_str(&text)));
    }
    return sentences;
}
