/* Parsing and checking signatures. Runs in the worker; a tenant writes both the signature and the value. */
#include "worker/signature.h"

#include <ctype.h>

static const struct {
    char name[12];
    unsigned admits;
    const char *strictly; /* For an alias, which only the lenient dialect knows: what the other has. */
} scalars[] = {
    {"string", FITS_STRING | FITS_KEYWORD, NULL},
    {"int", FITS_INT, NULL},
    {"float", FITS_INT | FITS_FLOAT, NULL},
    {"bool", FITS_BOOL, NULL},
    {"boolean", FITS_BOOL, NULL},
    {"keyword", FITS_KEYWORD, NULL},
    {"datetime", FITS_DATETIME, NULL},
    {"map", FITS_MAP, NULL},
    {"any", FITS_ANY, NULL},
    {"str", FITS_STRING, ":string"},
    {"text", FITS_STRING, ":string"},
    {"integer", FITS_INT, ":int"},
    {"number", FITS_INT | FITS_FLOAT, ":float"},
    {"list", FITS_LIST, "[:any]"},
    {"array", FITS_LIST, "[:any]"},
    {"obj", FITS_MAP, ":map"},
    {"object", FITS_MAP, ":map"},
    {"dict", FITS_MAP, ":map"},
};

typedef struct {
    Arena *arena;
    Str rest;
    bool lenient;
    int depth;
    Error *err;
} Parser;

static Shape *parse_shape(Parser *parser);

static bool accept(Parser *parser, const char *mark)
{
    parser->rest = str_trim(parser->rest);
    bool found = str_starts(parser->rest, mark);
    parser->rest = str_skip(parser->rest, found ? strlen(mark) : 0);
    return found;
}

static bool refuse(Parser *parser, const char *wanted)
{
    if (parser->rest.len == 0)
        return error_set(parser->err, ERR_BAD_REQUEST, "the signature ends where %s should be", wanted);
    return error_set(parser->err, ERR_BAD_REQUEST, "the signature should have %s at `%.*s`", wanted,
                     STR_ARG(parser->rest));
}

static Str take_name(Parser *parser)
{
    Str name = {parser->rest.ptr, 0};
    for (; name.len < parser->rest.len; name.len++) {
        uint8_t next = (uint8_t)name.ptr[name.len];
        if (!isalpha(next) && next != '_' && !(name.len && (isdigit(next) || next == '-')))
            break;
    }
    parser->rest = str_skip(parser->rest, name.len);
    return name;
}

static bool same_name(Str a, Str b)
{
    for (size_t i = 0; a.len == b.len && i < a.len; i++)
        if ((a.ptr[i] == '-' ? '_' : a.ptr[i]) != (b.ptr[i] == '-' ? '_' : b.ptr[i]))
            return false;
    return a.len == b.len;
}

static Shape *parse_field(Parser *parser, const Shape *earlier)
{
    parser->rest = str_trim(parser->rest);
    Str name = take_name(parser);
    if (name.len == 0) {
        refuse(parser, "a name without a colon");
        return NULL;
    }
    for (; earlier; earlier = earlier->next) {
        if (same_name(earlier->name, name)) {
            error_set(parser->err, ERR_BAD_REQUEST, "the signature names `%.*s` twice", STR_ARG(name));
            return NULL;
        }
    }
    Shape *field = parse_shape(parser);
    if (field)
        field->name = name;
    return field;
}

/* After the opening bracket. */
static bool parse_fields(Parser *parser, const char *closer, const Shape **first)
{
    for (const Shape **link = first; !accept(parser, closer);) {
        if (*first && !accept(parser, ",") && !parser->lenient)
            return refuse(parser, "a comma or a closing bracket");
        Shape *field = parse_field(parser, *first);
        if (!field)
            return false;
        *link = field;
        link = &field->next;
    }
    return true;
}

/* After the colon. */
static bool parse_scalar(Parser *parser, Shape *shape)
{
    Str name = shape->spelling = take_name(parser);
    for (size_t i = 0; i < COUNT_OF(scalars); i++) {
        if (!(parser->lenient ? str_is_nocase : str_is)(name, scalars[i].name))
            continue;
        if (scalars[i].strictly && !parser->lenient)
            return error_set(parser->err, ERR_BAD_REQUEST, "the signature has no type `:%.*s`; write %s",
                             STR_ARG(name), scalars[i].strictly);
        shape->admits = scalars[i].admits;
    }
    /* JSON has no dates, so a comment's :datetime is one more unknown type. */
    if (parser->lenient && name.len && (!shape->admits || shape->admits == FITS_DATETIME))
        shape->admits = FITS_ANY;
    return shape->admits ||
           error_set(parser->err, ERR_BAD_REQUEST,
                     "the signature has no type `:%.*s`; there are :string :int :float :bool :keyword "
                     ":datetime :map :any, [type] and {name type}",
                     STR_ARG(name));
}

static bool parse_compound(Parser *parser, Shape *shape)
{
    const char *start = parser->rest.ptr;
    bool parsed = false;
    if (++parser->depth > SIGNATURE_DEPTH_MAX)
        return error_set(parser->err, ERR_BAD_REQUEST, "a signature may nest %d deep", SIGNATURE_DEPTH_MAX);
    if (accept(parser, "[")) {
        *shape = (Shape){.admits = FITS_LIST, .item = parse_shape(parser)};
        parsed = shape->item && (accept(parser, "]") || refuse(parser, "`]`"));
    } else {
        shape->admits = FITS_MAP;
        parsed = accept(parser, "{") ? parse_fields(parser, "}", &shape->fields)
                                     : refuse(parser, "a type such as :int, [:string] or {name :string}");
    }
    parser->depth--;
    shape->spelling.ptr = start;
    return parsed;
}

static Shape *parse_shape(Parser *parser)
{
    Shape *shape = arena_alloc(parser->arena, 1, sizeof *shape);
    bool is_scalar = accept(parser, ":");
    size_t len = parser->rest.len;
    if (!(is_scalar ? parse_scalar : parse_compound)(parser, shape))
        return NULL;
    shape->spelling.len = len - parser->rest.len;
    shape->optional = (is_scalar || parser->lenient) && accept(parser, "?");
    shape->admits |= shape->optional ? FITS_NIL : 0;
    return shape;
}

bool signature_parse(Arena *arena, Str text, SignatureDialect dialect, Signature *signature, Error *err)
{
    Parser parser = {.arena = arena, .rest = text, .lenient = dialect == SIGNATURE_LENIENT, .err = err};
    *signature = (Signature){0};
    if (text.len > SIGNATURE_MAX_BYTES)
        return error_set(err, ERR_BAD_REQUEST, "a signature may have %d bytes", SIGNATURE_MAX_BYTES);
    if (accept(&parser, "(") && !(parse_fields(&parser, ")", &signature->parameters) &&
                                  (accept(&parser, "->") || refuse(&parser, "`->`"))))
        return false;
    signature->result = parse_shape(&parser);
    return signature->result && (str_trim(parser.rest).len == 0 || refuse(&parser, "nothing more"));
}

const Shape *signature_only_field(const Shape *shape)
{
    return shape->fields && !shape->fields->next ? shape->fields : NULL;
}

typedef struct {
    Arena *arena;
    const ShapeAccess *access;
    Misfits *misfits;
} Checker;

/* A step from the result towards the value in hand. */
typedef struct Path {
    const struct Path *parent; /* NULL for the result itself. */
    Checker *checker;
    const Shape *shape;
    size_t count; /* Of the items, or the matching keys, visited so far. */
} Path;

static void check(const Path *path, const void *value);

static void path_write(Buf *out, const Path *path)
{
    if (!path->parent)
        return;
    path_write(out, path->parent);
    buf_add_c(out, out->len ? "." : "");
    if (path->shape->name.len)
        buf_add(out, path->shape->name);
    else
        buf_printf(out, "%zu", path->count);
}

static void report(const Path *path, MisfitKind kind)
{
    Misfits *all = path->checker->misfits;
    AUTO_BUF Buf text = {.budget = path->checker->arena->budget};
    if (all->count == MISFITS_MAX)
        return;
    path_write(&text, path);
    all->at[all->count++] =
        (Misfit){kind, arena_copy(path->checker->arena, buf_str(&text)), path->shape->spelling};
}

static void charge(const Path *path, size_t units)
{
    if (path->checker->arena->budget)
        budget_work(path->checker->arena->budget, units);
}

static void visit_item(void *state, Str key, const void *item)
{
    Path *path = state;
    (void)key;
    check(path, item);
    path->count++;
}

static void visit_entry(void *state, Str key, const void *value)
{
    Path *path = state;
    charge(path, 1 + path->shape->name.len / 16);
    if (!same_name(key, path->shape->name))
        return;
    if (path->count++)
        report(path, MISFIT_AMBIGUOUS);
    else
        check(path, value);
}

static bool is_keyword_name(const Path *path, Str text)
{
    charge(path, text.len / 16);
    for (size_t i = 0; i < text.len; i++)
        if (!isalnum((uint8_t)text.ptr[i]) && !(text.ptr[i] && strchr("+-*<>=?!_", text.ptr[i])))
            return false;
    return text.len > 0;
}

static bool admits(const Path *path, const void *value)
{
    const ShapeAccess *access = path->checker->access;
    unsigned kind = access->kind(value);
    return path->shape->admits & kind || (kind == FITS_STRING && path->shape->admits & FITS_KEYWORD &&
                                          is_keyword_name(path, access->text(value)));
}

static void check(const Path *path, const void *value)
{
    const ShapeAccess *access = path->checker->access;
    const Shape *shape = path->shape;
    charge(path, 1);
    if (!admits(path, value))
        report(path, !path->parent && shape->admits & FITS_MAP ? MISFIT_NOT_OBJECT : MISFIT_MISMATCH);
    if (!(access->kind(value) & shape->admits & (FITS_LIST | FITS_MAP)))
        return;
    if (shape->item)
        access->each(value, visit_item, &(Path){path, path->checker, shape->item, 0});
    for (const Shape *field = shape->fields; field; field = field->next) {
        Path inner = {path, path->checker, field, 0};
        charge(path, 1);
        access->each(value, visit_entry, &inner);
        if (inner.count == 0 && !field->optional)
            report(&inner, MISFIT_MISSING);
    }
}

bool signature_check(Arena *arena, const Shape *shape, const ShapeAccess *access, const void *value,
                     Misfits *misfits)
{
    misfits->count = 0;
    check(&(Path){.checker = &(Checker){arena, access, misfits}, .shape = shape}, value);
    return misfits->count == 0;
}

void misfit_write(Buf *out, const Misfit *misfit)
{
    if (misfit->kind == MISFIT_NOT_OBJECT)
        buf_add_c(out, "result is not an object");
    else if (misfit->kind == MISFIT_MISSING)
        buf_printf(out, "missing field '%.*s'", STR_ARG(misfit->path));
    else if (misfit->kind == MISFIT_AMBIGUOUS)
        buf_printf(out, "field '%.*s' is matched by two keys", STR_ARG(misfit->path));
    else if (misfit->path.len)
        buf_printf(out, "field '%.*s' type mismatch: expected %.*s", STR_ARG(misfit->path),
                   STR_ARG(misfit->expected));
    else
        buf_printf(out, "result type mismatch: expected %.*s", STR_ARG(misfit->expected));
}

static unsigned json_kind(const void *value)
{
    static const unsigned kinds[] = {
        [VALUE_NULL] = FITS_NIL,    [VALUE_BOOL] = FITS_BOOL,    [VALUE_INT] = FITS_INT,
        [VALUE_FLOAT] = FITS_FLOAT, [VALUE_LONG_INT] = FITS_INT, [VALUE_STRING] = FITS_STRING,
        [VALUE_LIST] = FITS_LIST,   [VALUE_MAP] = FITS_MAP,
    };
    return kinds[((const Value *)value)->type];
}

static Str json_text(const void *string)
{
    return value_str(*(const Value *)string);
}

static void json_each(const void *list_or_map, ShapeVisit *visit, void *state)
{
    Value value = *(const Value *)list_or_map;
    for (size_t i = 0; i < list_len(value); i++)
        visit(state, STR(""), &value.items->values[i]);
    for (size_t i = 0; i < map_len(value); i++) {
        Entry entry = map_at(value, i);
        visit(state, value_str(entry.key), &entry.value);
    }
}

const ShapeAccess shape_access_json = {json_kind, json_text, json_each};
