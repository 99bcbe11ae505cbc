/* Seccomp allowlists. A call that no rule names, or made through another ABI, kills the process. */
#pragma once

#include "lib/buf.h"
#include "lib/error.h"

#include <seccomp.h>

typedef struct SyscallRule {
    int number;
    uint32_t action;                   /* Zero ends a list. */
    struct scmp_arg_cmp conditions[3]; /* All must hold. An unused one has op 0. */
} SyscallRule;

/* clang-format off */
/* libseccomp leaves out a call that this architecture does not have. */
#define ALLOW(name)                 {SCMP_SYS(name), SCMP_ACT_ALLOW, {{0}}}
#define ALLOW_IF(name, ...)         {SCMP_SYS(name), SCMP_ACT_ALLOW, {__VA_ARGS__}}
/* For what a library tries and can do without. No call may match both these and a rule that allows it. */
#define REFUSE(name, error)         {SCMP_SYS(name), SCMP_ACT_ERRNO(error), {{0}}}
#define REFUSE_IF(name, error, ...) {SCMP_SYS(name), SCMP_ACT_ERRNO(error), {__VA_ARGS__}}

/* For arguments of type int, whose upper half the kernel ignores. A rule may test each argument once. */
#define ARG_IS(index, value)           ARG_MASKED(index, UINT32_MAX, value)
#define ARG_MASKED(index, mask, value) {(index), SCMP_CMP_MASKED_EQ, (mask), (uint32_t)(value)}
/* clang-format on */

extern const SyscallRule filter_base[];       /* Private memory, clocks, randomness, exit, sockets held. */
extern const SyscallRule filter_event_loop[]; /* libevent and Channels. */
extern const SyscallRule filter_file_reading[];
extern const SyscallRule filter_file_writing[]; /* What SQLite needs. No link or set-id file can be made. */
extern const SyscallRule filter_internet[];     /* Making TCP and UDP sockets, and resolving names. */

/* `lists` ends with NULL. Sets no_new_privs. */
MUST_USE bool filter_load(const SyscallRule *const *lists, Error *err);

/* The same in two steps, so that each worker pays only for the second. */
MUST_USE bool filter_compile(const SyscallRule *const *lists, Buf *program, Error *err);
MUST_USE bool filter_stack(Str program);
