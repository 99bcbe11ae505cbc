/* The two forms of /metrics. */
#pragma once

#include "gateway/gateway.h"

/* Prometheus's text format, version 0.0.4. */
void metrics_write_text(Buf *out, const Gateway *gateway, bool is_ready);

/* AINL's JSON, summed over all tenants. The caller releases it. */
json_object *metrics_as_json(const Metrics *metrics);
