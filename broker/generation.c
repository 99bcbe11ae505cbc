/*
 * Reloading. Runs in the broker. A run keeps the configuration that its session began under, so a reload
 * never changes the rules, or frees a secret, beneath a call. Those settings go when their last session does.
 */
#include "broker/broker.h"

#include "broker/egress/egress.h"

Generation *generation_new(struct event_base *loop, Str settings)
{
    Generation *generation = must(malloc(sizeof *generation));
    *generation = (Generation){.settings = settings_parse(settings), .users = 1};
    generation->egress = egress_new(loop, &generation->settings);
    return generation;
}

void generation_release(Generation *generation)
{
    if (--generation->users)
        return;
    egress_free(generation->egress);
    settings_free(&generation->settings);
    free(generation);
}
