/* Giving a session its components: those of the request's manifest, or else of the operator's. */
#pragma once

#include "worker/ptc/components/environment.h"
#include "worker/ptc/session.h"

/* The evaluator's hook. */
void attach_environment(Lisp *lisp);

/* Sets `session->manifest`. False if there is none. */
MUST_USE bool attach_manifest(Session *session);

/* The workflow's or a mission's components, with the request's override if that is for one of them. */
Environment *attach_load(Session *session, Str mission);

/* The request's override if it is for that environment; else null. */
Value attach_override_for(const Session *session, Str mission);

/* Gives one of the environment's components a candidate's source. Fails with `kind` beyond a limit. */
void attach_replace(Lisp *lisp, Environment *environment, Component *component, Str source, FaultKind kind);

/* The tenant's tools that the mission lists as its providers. */
Value attach_mission_tools(Session *session, Str mission);

/* The program that calls the manifest's entry. */
Value attach_entry_program(Session *session);
