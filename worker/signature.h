/* Signatures such as `{total :float}`: for a PTC-Lisp result, and for `# signature:` comments in AINL. */
#pragma once

#include "lib/arena.h"
#include "lib/buf.h"
#include "lib/error.h"
#include "lib/value.h"

enum { SIGNATURE_MAX_BYTES = 8192, SIGNATURE_DEPTH_MAX = 32, MISFITS_MAX = 20 };

typedef enum {
    SIGNATURE_STRICT,
    /* For comments: commas are optional, types have aliases such as :str, and an unknown type is :any. */
    SIGNATURE_LENIENT,
} SignatureDialect;

/* Sets of the kinds of value. */
enum {
    FITS_NIL = 1 << 0,
    FITS_BOOL = 1 << 1,
    FITS_INT = 1 << 2,
    FITS_FLOAT = 1 << 3,
    FITS_STRING = 1 << 4,
    FITS_KEYWORD = 1 << 5,
    FITS_DATETIME = 1 << 6,
    FITS_LIST = 1 << 7,
    FITS_MAP = 1 << 8,
    FITS_OTHER = 1 << 9,
    FITS_ANY = 2 * FITS_OTHER - 1,
};

/* A type. Its texts point into the parsed text. */
typedef struct Shape {
    unsigned admits;
    bool optional;
    Str spelling;               /* "float", "[:int]". */
    Str name;                   /* Of a field or parameter. */
    const struct Shape *item;   /* Of `[type]`. */
    const struct Shape *fields; /* The first of `{...}`. */
    const struct Shape *next;   /* The following field or parameter. */
} Shape;

typedef struct {
    const Shape *parameters; /* The first, or NULL. */
    const Shape *result;
} Signature;

/* `text` must outlive the signature. Fails with ERR_BAD_REQUEST. */
MUST_USE bool signature_parse(Arena *arena, Str text, SignatureDialect dialect, Signature *signature,
                              Error *err);

/* The field of `{name type}`, under which a result that is not a map is placed. NULL for any other shape. */
const Shape *signature_only_field(const Shape *shape);

/* `key` is empty for a list's item, and for a key that is no name. */
typedef void ShapeVisit(void *state, Str key, const void *member);

/* How the checker reads one family of values. */
typedef struct {
    unsigned (*kind)(const void *value); /* One FITS_ flag. */
    Str (*text)(const void *string);
    void (*each)(const void *list_or_map, ShapeVisit *visit, void *state);
} ShapeAccess;

/* For a `const Value *`. */
extern const ShapeAccess shape_access_json;

typedef enum {
    MISFIT_NOT_OBJECT, /* The whole result should have been a map. */
    MISFIT_MISSING,
    MISFIT_MISMATCH,
    MISFIT_AMBIGUOUS, /* Two keys match the field, such as "a-b" and "a_b". */
} MisfitKind;

typedef struct {
    MisfitKind kind;
    Str path;     /* "2.email". Empty for the whole result. */
    Str expected; /* A Shape's spelling. */
} Misfit;

typedef struct {
    size_t count;
    Misfit at[MISFITS_MAX]; /* The first ones. */
} Misfits;

/* Whether `value` fits. The paths are kept in `arena`, whose budget is charged for the work. */
MUST_USE bool signature_check(Arena *arena, const Shape *shape, const ShapeAccess *access, const void *value,
                              Misfits *misfits);

/* Appends "missing field 'total'", "field 'total' type mismatch: expected float" and the like. */
void misfit_write(Buf *out, const Misfit *misfit);
