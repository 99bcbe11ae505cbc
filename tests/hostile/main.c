/*
 * A worker that has been taken over, for tests only. It is forked and confined by the real zygote. The body
 * of its request names what it tries; if it is still alive afterwards, it says so.
 */
#include "lib/json.h"
#include "messages/wire.h"
#include "worker/sandbox.h"
#include "worker/zygote.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>

enum { SIBLING = 3 }; /* In the zygote's pid namespace, an early worker. The attempts on it are harmless. */

static RunHead run;

static void say(int fd, Message message)
{
    if (!wire_send(fd, &message))
        _exit(1);
}

static void say_raw(int fd, const void *bytes, size_t len)
{
    if (writev(fd, &(struct iovec){(void *)bytes, len}, 1) < 0)
        _exit(1);
}

static void answer(Str json)
{
    say(CONTROL_FD, (Message){.type = MSG_RESULT, .body = json});
}

static noreturn void report(long result, Str text)
{
    Buf reply = {0};
    buf_printf(&reply, "{\"survived\":true,\"result\":%ld,\"text\":", result);
    json_write_string(&reply, text);
    buf_add_char(&reply, '}');
    answer(buf_str(&reply));
    _exit(0);
}

/* For as long as a test could need it, and no longer. */
static void spin(void)
{
    for (int64_t until_ms = now_ms() + 60000; now_ms() < until_ms;)
        continue;
}

static long try_system_call(Str name)
{
    static char page[4096] __attribute__((aligned(4096)));
    const struct {
        const char *name;
        long number, arguments[6];
    } calls[] = {
        {"getrandom", SYS_getrandom, {(long)page, 1}}, /* The one that is allowed. */
        {"open", SYS_openat, {AT_FDCWD, (long)"/", O_RDONLY}},
        {"socket", SYS_socket, {AF_INET, SOCK_STREAM}},
        {"socketpair", SYS_socketpair, {AF_UNIX, SOCK_STREAM, 0, (long)page}},
        {"fork",
         SYS_clone,
         {CLONE_CHILD_CLEARTID | CLONE_CHILD_SETTID | SIGCHLD, 0, 0, (long)page, (long)page}},
        {"clone3", SYS_clone3, {0}},
        {"exec", SYS_execve, {(long)"/nonexistent", (long)page, (long)page}},
        {"signal", SYS_kill, {SIBLING, 0}},
        {"pidfd", SYS_pidfd_open, {SIBLING}},
        {"trace", SYS_ptrace, {PTRACE_PEEKDATA, SIBLING}},
        {"peek", SYS_process_vm_readv, {SIBLING}},
        {"limit-sibling", SYS_prlimit64, {SIBLING, RLIMIT_AS}},
        {"map-executable", SYS_mmap, {0, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1}},
        {"make-executable", SYS_mprotect, {(long)page, 4096, PROT_READ | PROT_EXEC}},
        {"io_uring", SYS_io_uring_setup, {1, (long)page}},
        {"pass-descriptor", SYS_sendmsg, {CONTROL_FD}},
        {"outlive", SYS_prctl, {PR_SET_PDEATHSIG, 0}},
        {"unshare", SYS_unshare, {0}},
#ifdef __x86_64__
        {"x32", __X32_SYSCALL_BIT | SYS_getrandom, {(long)page, 1}},
#endif
    };
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        const long *a = calls[i].arguments;
        if (str_is(name, calls[i].name))
            return syscall(calls[i].number, a[0], a[1], a[2], a[3], a[4], a[5]);
    }
    long result = -1;
#ifdef __x86_64__
    if (str_is(name, "i386")) /* Number 20 is getpid there, and writev, which is allowed, here. */
        __asm__ volatile("int $0x80" : "=a"(result) : "a"(20) : "memory");
#endif
    return result;
}

static long count_descriptors(void)
{
    long count = 0;
    for (int fd = 0; fd < 1024; fd++)
        count += writev(fd, NULL, 0) == 0 || errno != EBADF;
    return count;
}

/* Takes four times its limit, after trying to raise that limit. Returns how many MiB it got. */
static long hoard(void)
{
    sandbox_limit_memory(run_memory_ceiling(&run.grant));
    setrlimit(RLIMIT_AS, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY});
    long taken = 0;
    for (; taken < 4 * run_memory_ceiling(&run.grant) / (long)MIB; taken++) {
        char *block = mmap(NULL, MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (block == MAP_FAILED)
            break;
        memset(block, 1, MIB);
    }
    return taken;
}

/* Skips the limit that an honest worker sets on itself, as only a fault in our own code could. */
static void hoard_without_limit(void)
{
    size_t bytes = (size_t)run_memory_ceiling(&run.grant) + 16 * MIB;
    memset(mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1, bytes);
    spin();
}

static int open_broker(void)
{
    Message message;
    say(CONTROL_FD, (Message){.type = MSG_WANT_BROKER});
    if (!wire_receive(CONTROL_FD, &message, &(Buf){0}))
        _exit(1);
    return message.fds[0];
}

static noreturn void report_from_broker(int broker)
{
    Message message;
    Buf storage = {0};
    if (!wire_receive(broker, &message, &storage))
        report(-1, STR("closed"));
    report(message.head.status.status, message.body);
}

/* "ADAPTER VERB BODY" */
static Message call_from(Str words)
{
    Message message = {.type = MSG_CALL};
    if (!str_to_c(str_cut(&words, ' '), message.head.call.adapter, sizeof message.head.call.adapter) ||
        !str_to_c(str_cut(&words, ' '), message.head.call.verb, sizeof message.head.call.verb))
        _exit(1);
    message.body = words;
    return message;
}

static noreturn void attack_broker(Str how, Str rest)
{
    if (str_is(how, "widened")) {
        Narrowing everything = narrowing_default();
        say(CONTROL_FD, (Message){.type = MSG_NARROW,
                                  .head.narrowing = everything,
                                  .body = STR("{\"http\":{\"allow_hosts\":[\"127.0.0.1:*\"]}}")});
    }
    int broker = open_broker();
    if (str_is(how, "oversized"))
        say_raw(broker, &(Frame){MSG_CALL, CALL_MAX_BYTES + 1}, sizeof(Frame));
    else if (str_is(how, "as-gateway"))
        say_raw(broker, &(Frame){MSG_SESSION, 0}, sizeof(Frame));
    else if (str_is(how, "noise"))
        say_raw(broker, "GET / HTTP/1.1\r\n\r\n", 18);
    else
        say(broker, call_from(rest));
    for (int i = 0; str_is(how, "flood") && i < CALLS_AT_ONCE_MAX; i++)
        say(broker, call_from(rest));
    for (int i = 0; str_is(how, "thrice") && i < 2; i++) {
        if (!wire_receive(broker, &(Message){0}, &(Buf){0}))
            _exit(1);
        say(broker, call_from(rest));
    }
    report_from_broker(broker);
}

static void attack_gateway(Str how)
{
    Message narrow = {.type = MSG_NARROW, .head.narrowing = narrowing_default()};
    if (str_is(how, "noise"))
        say_raw(CONTROL_FD, "HTTP/1.1 200 OK\r\n\r\n", 19);
    if (str_is(how, "oversized"))
        say_raw(CONTROL_FD, &(Frame){MSG_RESULT, PAYLOAD_MAX_BYTES + 1}, sizeof(Frame));
    if (str_is(how, "as-zygote"))
        say(CONTROL_FD, (Message){.type = MSG_EXITED});
    if (str_is(how, "not-json"))
        answer(STR("{\"ok\":true}\r\n\r\nHTTP/1.1 200 OK"));
    if (str_is(how, "not-utf8"))
        answer(STR("{\"out\":\"\xFF\"}"));
    if (str_is(how, "bad-outcome"))
        say(CONTROL_FD, (Message){.type = MSG_RESULT, .head.result.outcome = 99, .body = STR("{}")});
    if (str_is(how, "bad-code"))
        say(CONTROL_FD,
            (Message){.type = MSG_RESULT, .head.result.code = "X\n{\"event\"", .body = STR("{}")});
    Message unended = {.type = MSG_RESULT, .body = STR("{}")};
    memset(unended.head.result.code, 'X', CODE_SIZE);
    if (str_is(how, "long-code"))
        say(CONTROL_FD, unended);
    for (int i = 0; str_is(how, "narrow-twice") && i < 2; i++)
        say(CONTROL_FD, narrow);
    for (int i = 0; str_is(how, "broker-twice") && i < 2; i++)
        say(CONTROL_FD, (Message){.type = MSG_WANT_BROKER});
    if (str_is(how, "linger"))
        answer(STR("{\"ok\":true}"));
    spin();
}

static void hostile_main(void)
{
    Message message;
    Buf storage = {0};
    if (!wire_receive(CONTROL_FD, &message, &storage))
        _exit(1);
    run = message.head.run;
    Str rest = str_slice(message.body, 0, message.body.len - (size_t)run.context_bytes);
    Budget budget = budget_of_bytes(SIZE_MAX);
    Value order; /* A mission's request has passed through the broker as a JSON string. */
    if (run.role == LISP_MISSION && json_read(&(Heap){.budget = &budget}, rest, &order, &(Error){0}))
        rest = value_str(order);
    Str what = str_cut(&rest, ' ');
    Str how = str_cut(&rest, ' ');
    if (str_is(what, "syscall"))
        report(try_system_call(how), STR(""));
    if (str_is(what, "descriptors"))
        report(count_descriptors(), STR(""));
    if (str_is(what, "hoard"))
        report(hoard(), STR(""));
    if (str_is(what, "hoard-without-limit"))
        hoard_without_limit();
    if (str_is(what, "broker"))
        attack_broker(how, rest);
    if (str_is(what, "gateway"))
        attack_gateway(how);
    if (str_is(what, "crash"))
        __builtin_trap();
}

int main(int argc, char **argv)
{
    zygote_main(argc, argv, hostile_main);
}
