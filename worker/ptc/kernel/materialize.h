/* `ainl ptc materialize`, as the worker serves it. */
#pragma once

#include "worker/ptc/session.h"

/* Gives a component's installed source, or the hashes for a candidate's descriptor. */
Term materialize(Session *session);
