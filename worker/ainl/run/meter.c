/*
 * max_frame_bytes: the size of the frame as JSON, before each step. Runs in the worker.
 *
 * Each variable's size is kept, and only what is new is measured: a changed value, or the end that was
 * appended to a string or list. A put can change any container, though, and measuring them all at every step
 * of a long run would be quadratic. So measuring is paid for from a credit, which grows with each step and
 * each byte allocated. While it is short, steps go unmeasured; the frame is always measured at the run's end.
 */
#include "worker/ainl/run/internal.h"

#define FIRST_CREDIT_BYTES ((int64_t)(16 * MIB))
enum {
    CREDIT_BYTES_A_STEP = 64,
    SLOTS_A_BYTE = 8,
    PUNCTUATION_BYTES = 2 /* ", " or ": ", or a pair of ends. */
};

/* More than the limit if the value passes it, or nests too deeply. */
static size_t json_bytes(Run *run, Value value)
{
    FrameMeter *meter = &run->meter;
    size_t limit = min_size((size_t)run->limits[LIMIT_FRAME_BYTES], SIZE_MAX >> 24);
    Error too_large;
    meter->text.len = 0;
    bool fits = json_write_at_most(&meter->text, value, JSON_SPACED | JSON_NON_FINITE, limit, &too_large);
    meter->spent += (int64_t)meter->text.len;
    return fits ? meter->text.len : limit + 1;
}

/* Whether `now` is `before`, or it with more at the end. */
static bool extends(Value now, Value before)
{
    return now.type == before.type && now.type >= VALUE_STRING && now.integer == before.integer &&
           now.len >= before.len && (before.len || now.type == VALUE_MAP);
}

static size_t added_bytes(Run *run, Value now, Value before)
{
    if (now.len == before.len)
        return 0;
    Heap *heap = run->context.heap;
    if (now.type == VALUE_LIST) /* The new part's brackets stand for the comma before it. */
        return json_bytes(run, list_of(heap, now.items->values + before.len, now.len - before.len));
    return json_bytes(run, value_string(heap, str_skip(value_str(now), before.len))) - PUNCTUATION_BYTES;
}

static size_t member_bytes(Run *run, Slot slot, Measure last, bool was_put)
{
    Value now = run->frame.values[slot];
    bool is_same_scalar = now.type < VALUE_STRING && now.type == last.value.type &&
                          now.len == last.value.len && now.integer == last.value.integer;
    if (!frame_has(&run->frame, slot))
        return 0;
    if (last.bytes && (is_same_scalar || (extends(now, last.value) && !(was_put && now.type >= VALUE_LIST))))
        return last.bytes + added_bytes(run, now, last.value);
    return json_bytes(run, map_at(run->frame.names, slot).key) + json_bytes(run, now) +
           (size_t)2 * PUNCTUATION_BYTES;
}

/* The last member's comma stands for the braces. Measuring stops at the limit, where the run does too. */
static bool measure(Run *run)
{
    FrameMeter *meter = &run->meter;
    size_t count = map_len(run->frame.names);
    size_t total_bytes = 0;
    bool was_put = meter->put_count != run->context.put_count;
    if (!meter->measures)
        meter->measures = arena_alloc(&run->program->arena, count, sizeof(Measure));
    meter->put_count = run->context.put_count;
    meter->spent += (int64_t)(count / SLOTS_A_BYTE);
    context_work(&run->context, count / SLOTS_A_BYTE);
    for (Slot slot = 0; slot < count && total_bytes <= (size_t)run->limits[LIMIT_FRAME_BYTES]; slot++) {
        Measure *kept = &meter->measures[slot];
        *kept = (Measure){run->frame.values[slot], member_bytes(run, slot, *kept, was_put)};
        total_bytes += kept->bytes;
    }
    return total_bytes <= (size_t)run->limits[LIMIT_FRAME_BYTES];
}

bool frame_fits(Run *run, bool must_measure)
{
    FrameMeter *meter = &run->meter;
    const Heap *heap = run->context.heap;
    meter->earned += CREDIT_BYTES_A_STEP + max_i64((int64_t)heap->live_bytes - (int64_t)meter->live_bytes, 0);
    meter->is_behind = !must_measure && meter->spent > FIRST_CREDIT_BYTES + meter->earned;
    bool fits = meter->is_behind || measure(run);
    meter->live_bytes = heap->live_bytes;
    return fits;
}
