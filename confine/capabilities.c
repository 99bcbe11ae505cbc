/* Giving up every capability for good (declared in confine.h). */
#include "confine/confine.h"

#include <sys/capability.h>
#include <sys/prctl.h>

bool confine_drop_capabilities(Error *err)
{
    cap_t held = must(cap_get_proc());
    cap_flag_value_t may_lock = CAP_CLEAR;
    /* With CAP_SETPCAP the bounding set and securebits go too. Without it, no_new_privs does their work. */
    bool dropped = cap_get_flag(held, CAP_SETPCAP, CAP_PERMITTED, &may_lock) == 0 &&
                   (may_lock == CAP_CLEAR || cap_set_mode(CAP_MODE_NOPRIV) == 0) && cap_clear(held) == 0 &&
                   cap_set_proc(held) == 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0;
    if (!dropped)
        error_from_errno(err, "drop capabilities");
    cap_free(held);
    return dropped;
}
