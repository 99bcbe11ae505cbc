/* Cron schedules, in UTC. */
#pragma once

#include "lib/error.h"
#include "lib/str.h"

/*
 * The first Unix time, in seconds, after `after_s` that `expression` names. That is five fields (minute,
 * hour, day, month, weekday) with lists, ranges, steps and English names; or @hourly, @daily, @weekly,
 * @monthly, @yearly, or "@every 30s" (s, m or h). Fails with ERR_BAD_REQUEST if it is malformed or never
 * comes.
 */
MUST_USE bool cron_next(Str expression, int64_t after_s, int64_t *next_s, Error *err);
