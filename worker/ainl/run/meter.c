/*
 * max_frame_bytes: the size of the frame as JSON, before each step. Runs in the worker.
 *
 * Measuring a large frame at every step of a long run would be quadratic. So measuring is paid for from a
 * credit, which starts large enough to keep ordinary runs exact, and grows with each step and each byte
 * allocated. While it is short, steps go unmeasured; the frame is always measured before the run returns.
 */
#include "worker/ainl/run/internal.h"

#define FIRST_CREDIT_BYTES ((int64_t)(16 * MIB))
enum { CREDIT_BYTES_A_STEP = 64 };

bool frame_fits(Run *run, bool must_measure)
{
    FrameMeter *meter = &run->meter;
    const Heap *heap = run->context.heap;
    meter->earned += CREDIT_BYTES_A_STEP + max_i64((int64_t)heap->live_bytes - (int64_t)meter->live_bytes, 0);
    meter->live_bytes = heap->live_bytes;
    meter->is_behind = !must_measure && meter->spent > FIRST_CREDIT_BYTES + meter->earned;
    if (meter->is_behind)
        return true;
    Error too_large;
    meter->text.len = 0;
    bool fits = json_write_at_most(&meter->text, frame_to_map(&run->frame), JSON_SPACED | JSON_NON_FINITE,
                                   (size_t)run->limits[LIMIT_FRAME_BYTES], &too_large);
    meter->spent += (int64_t)(meter->text.len + map_len(run->frame.names));
    meter->live_bytes = heap->live_bytes;
    return fits;
}
