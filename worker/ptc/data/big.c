/* Big integers, by GMP. A tenant chooses the operands, so their size is capped and their cost is charged. */
#include "worker/ptc/data/big.h"

#include "lib/number.h"

#include <assert.h>
#include <gmp.h>

static_assert(sizeof(mp_limb_t) == sizeof(int64_t) && sizeof(long) == sizeof(int64_t),
              "an int64_t is one limb");

/* A TERM_BIG's bytes. */
typedef struct {
    mp_size_t signed_size;
    mp_limb_t limbs[];
} Stored;

/* GMP's view of a term, which it only reads. */
typedef struct {
    mpz_t number;
    mp_limb_t limb;
} View;

static Budget *gmp_budget; /* GMP passes its allocator no context. */

/* GMP cannot go on after a failure to allocate, and need not: the budget ends the worker. */
static void *gmp_resize(void *block, size_t old_size, size_t new_size)
{
    return budget_resize(gmp_budget, block, old_size, new_size);
}

static void *gmp_allocate(size_t size)
{
    return gmp_resize(NULL, 0, size);
}

static void gmp_release(void *block, size_t size)
{
    budget_free(gmp_budget, block, size);
}

/* Comes before each use of GMP. Its slowest methods take each limb of one operand with each of the other. */
static void prepare(Lisp *lisp, size_t limbs, size_t limb_pairs)
{
    gmp_budget = lisp->budget;
    mp_set_memory_functions(gmp_allocate, gmp_resize, gmp_release);
    lisp_work(lisp, 8 + limbs / 4 + limb_pairs / 64);
}

static mpz_srcptr view_of(View *view, Term integer)
{
    if (integer.type == TERM_BIG) {
        const Stored *stored = (const Stored *)integer.bytes->at;
        return mpz_roinit_n(view->number, stored->limbs, stored->signed_size);
    }
    view->limb = integer.integer < 0 ? -(uint64_t)integer.integer : (uint64_t)integer.integer;
    return mpz_roinit_n(view->number, &view->limb, integer.integer < 0 ? -1 : 1);
}

static void check_bits(Lisp *lisp, size_t bits)
{
    if (bits > BIG_MAX_BITS)
        lisp_fail_hinting(lisp, FAULT_ARITHMETIC, "keep integers small with mod, or use floats",
                          "an integer would have more than %d bits", BIG_MAX_BITS);
}

static Term store(Lisp *lisp, mpz_srcptr number)
{
    size_t limbs = mpz_size(number);
    check_bits(lisp, mpz_sizeinbase(number, 2));
    Bytes *bytes = bytes_new(lisp, sizeof(Stored) + limbs * sizeof(mp_limb_t));
    Stored *stored = (Stored *)bytes->at;
    stored->signed_size = mpz_sgn(number) * (mp_size_t)limbs;
    memcpy(stored->limbs, mpz_limbs_read(number), limbs * sizeof(mp_limb_t));
    return (Term){.type = TERM_BIG, .len = bytes->capacity, .bytes = bytes};
}

/* Frees `number`. */
static Term finish(Lisp *lisp, mpz_ptr number)
{
    Term term = mpz_fits_slong_p(number) ? term_int(mpz_get_si(number)) : store(lisp, number);
    mpz_clear(number);
    return term;
}

Term big_combine(Lisp *lisp, Operation operation, Term a, Term b)
{
    static void (*const operations[])(mpz_ptr, mpz_srcptr, mpz_srcptr) = {
        [OPERATION_ADD] = mpz_add,     [OPERATION_SUBTRACT] = mpz_sub, [OPERATION_MULTIPLY] = mpz_mul,
        [OPERATION_QUOT] = mpz_tdiv_q, [OPERATION_REM] = mpz_tdiv_r,   [OPERATION_MOD] = mpz_fdiv_r,
        [OPERATION_AND] = mpz_and,     [OPERATION_OR] = mpz_ior,       [OPERATION_XOR] = mpz_xor,
    };
    View left, right;
    mpz_t result;
    size_t limbs_a = mpz_size(view_of(&left, a));
    size_t limbs_b = mpz_size(view_of(&right, b));
    bool is_quadratic = operation >= OPERATION_MULTIPLY && operation <= OPERATION_MOD;
    prepare(lisp, limbs_a + limbs_b, is_quadratic ? limbs_a * limbs_b : 0);
    mpz_init(result);
    operations[operation](result, left.number, right.number);
    return finish(lisp, result);
}

Term big_shift(Lisp *lisp, Term integer, int64_t bits)
{
    View view;
    mpz_t result;
    check_bits(lisp, (size_t)max_i64(bits, 0));
    prepare(lisp, mpz_size(view_of(&view, integer)), 0);
    mpz_init(result);
    if (bits < 0)
        mpz_fdiv_q_2exp(result, view.number, -(uint64_t)bits);
    else
        mpz_mul_2exp(result, view.number, (uint64_t)bits);
    return finish(lisp, result);
}

int big_order(Lisp *lisp, Term integer, Term number)
{
    View left, right;
    prepare(lisp, mpz_size(view_of(&left, integer)), 0);
    int order = number.type == TERM_FLOAT ? mpz_cmp_d(left.number, number.real)
                                          : mpz_cmp(left.number, view_of(&right, number));
    return (order > 0) - (order < 0);
}

Term big_read(Lisp *lisp, Str digits)
{
    int64_t small = 0;
    if (str_to_int(digits, &small))
        return term_int(small);
    check_bits(lisp, digits.len * 3);
    AUTO_BUF Buf terminated = {.budget = lisp->budget};
    buf_add(&terminated, digits);
    buf_add_char(&terminated, '\0');
    mpz_t result;
    size_t limbs = digits.len / 16;
    prepare(lisp, limbs, limbs * limbs);
    mpz_init_set_str(result, terminated.ptr, 10);
    return finish(lisp, result);
}

void big_write(Lisp *lisp, Buf *out, Term integer, int base)
{
    if (integer.type == TERM_INT && base == 10) {
        number_write_int(out, integer.integer);
        return;
    }
    View view;
    size_t limbs = mpz_size(view_of(&view, integer));
    prepare(lisp, limbs, limbs * limbs);
    if (buf_reserve(out, mpz_sizeinbase(view.number, abs(base)) + sizeof "-"))
        out->len += strlen(mpz_get_str(out->ptr + out->len, base, view.number));
}

Term big_from_float(Lisp *lisp, double real)
{
    if (real >= -0x1p63 && real < 0x1p63)
        return term_int((int64_t)real);
    mpz_t result;
    prepare(lisp, 1, 0);
    mpz_init_set_d(result, real);
    return finish(lisp, result);
}

/* By way of its digits, because mpz_get_d cuts off where it should round. */
double big_to_float(Lisp *lisp, Term integer)
{
    AUTO_BUF Buf digits = {.budget = lisp->budget};
    big_write(lisp, &digits, integer, 10);
    return number_read_float(buf_str(&digits), lisp->budget);
}
