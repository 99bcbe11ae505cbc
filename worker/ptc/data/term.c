/* Making values. Runs in the worker; a tenant's program chooses their sizes. */
#include "worker/ptc/lisp.h"

Block *block_new(Lisp *lisp, size_t count)
{
    lisp_check_length(lisp, count);
    Block *block = heap_alloc(&lisp->heap, KIND_BLOCK, sizeof(Block) + count * sizeof(Term));
    block->count = (uint32_t)count;
    block->room = block->level = 0;
    return block;
}

Term term_holding(Lisp *lisp, TermType type, const Term *items, size_t count)
{
    Block *block = block_new(lisp, count);
    for (size_t i = 0; i < count; i++)
        block->items[i] = items[i];
    return (Term){.type = type, .block = block};
}

Term term_function(Lisp *lisp, TermType type, const void *code, size_t count)
{
    Block *block = block_new(lisp, 1 + count);
    block->items[0] = (Term){.type = TERM_CODE, .code = code};
    lisp_work(lisp, 1);
    return (Term){.type = type, .len = ++lisp->functions_made, .block = block};
}

Bytes *bytes_new(Lisp *lisp, size_t capacity)
{
    lisp_check_length(lisp, capacity);
    lisp_scan(lisp, capacity);
    Bytes *bytes = heap_alloc(&lisp->heap, KIND_BYTES, sizeof(Bytes) + capacity);
    bytes->used = 0;
    bytes->capacity = (uint32_t)capacity;
    return bytes;
}

Term term_text(Lisp *lisp, TermType type, Str text)
{
    if (text.len == 0)
        return term_of(type);
    Bytes *bytes = bytes_new(lisp, text.len);
    memcpy(bytes->at, text.ptr, text.len);
    bytes->used = (uint32_t)text.len;
    return (Term){.type = type, .len = bytes->used, .bytes = bytes};
}

Term term_string(Lisp *lisp, Str text)
{
    return term_text(lisp, TERM_STRING, text);
}

Term term_keyword(Lisp *lisp, const char *name)
{
    return term_text(lisp, TERM_KEYWORD, str_from(name));
}

const char *term_type_name(Term term)
{
    static const struct {
        int types;
        char name[12];
    } names[] = {
        {IS_NIL, "nil"},         {IS_BOOLEAN, "boolean"},   {IS_NUMBER, "number"},    {IS_STRING, "string"},
        {IS_KEYWORD, "keyword"}, {IS_VECTOR, "vector"},     {IS_MAP, "map"},          {IS_SET, "set"},
        {IS_REGEX, "regex"},     {IS_FUNCTION, "function"}, {IS_TIME, "java_object"},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (term_is(term, names[i].types))
            return names[i].name;
    return "unknown";
}
