/* The order of confinement. Runs at the start of the gateway, broker, store and zygote. */
#include "confine/confine.h"

#include "confine/filter.h"

void confine_enter(const Confinement *confinement)
{
    Error err;
    bool confined = (!(confinement->layers & LAYER_NAMESPACES) || confine_root(confinement->files, &err)) &&
                    confine_drop_capabilities(&err) &&
                    (!(confinement->layers & LAYER_LANDLOCK) || confine_landlock(confinement, &err));
    if (confined && confinement->before_filter)
        confinement->before_filter(confinement->layers);
    if (!confined || !filter_load(confinement->syscalls, &err))
        fatal("%s", err.message);
}
