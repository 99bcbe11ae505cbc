/* Hints for names that are not known. Each lasts as long as the evaluator, and is NULL if nothing helps. */
#pragma once

#include "worker/ptc/check/checker.h"

const char *suggest_name(Checker *checker, Str unknown);
const char *suggest_tools(Lisp *lisp);
