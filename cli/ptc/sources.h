/* The commands that fetch source, contracts and conversations. */
#pragma once

#include "cli/line/invocation.h"

ExitStatus ptc_materialize(const Invocation *invocation);
ExitStatus ptc_docs(const Invocation *invocation);
ExitStatus ptc_transcript(const Invocation *invocation);
