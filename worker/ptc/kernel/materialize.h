#pragma once

#include "worker/ptc/session.h"

/* Answers a request's `materialize`: with a component's installed source, or with a candidate's descriptor.
 */
Term materialize(Session *session);
