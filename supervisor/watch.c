/*
 * Holding workers to their deadlines and memory limits. Runs in the supervisor, on pidfds from the zygote.
 * Only a run that outlives its first few milliseconds is handed here, so a short one never wakes us.
 */
#include "supervisor/supervisor.h"

#include "lib/files.h"

#include <sched.h>
#include <sys/pidfd.h>

enum {
    PATROL_MS = 50,
    DEMOTE_AFTER_CPU_US = 2000,
    PEN_AFTER_CPU_US = 40000,
    NICE_WHEN_BUSY = 5,
    NICE_WHEN_CROWDED = 19
};

typedef struct Watch {
    LIST_ENTRY(Watch) link;
    int pidfd;
    pid_t pid; /* As we number it. Valid while the watch lasts, give or take the moment of its exit. */
    int64_t memory_limit_bytes, memory_bytes;
    int64_t cpu_us;
    bool crowded, penned;
    struct event *ends; /* Its exit, or its deadline. */
} Watch;

enum { UNREADABLE = -2 };

/* The number after `label` in a small /proc file. */
static int64_t read_proc_number(const char *path, const char *label)
{
    AUTO_BUF Buf text = {0};
    Error err;
    if (!file_read(path, 16 * KIB, &text, &err))
        return UNREADABLE;
    buf_add_char(&text, '\0');
    const char *found = text.failed ? NULL : strstr(text.ptr, label);
    return found ? strtoll(found + strlen(label), NULL, 10) : UNREADABLE;
}

static void forget(Watch *watch)
{
    LIST_REMOVE(watch, link);
    event_free(watch->ends);
    close(watch->pidfd);
    free(watch);
}

/* The first signal is the one that the gateway hears of. SIGKILL follows in case the worker is stopped. */
static void end(Watch *watch, int reason)
{
    pidfd_send_signal(watch->pidfd, reason, NULL, 0);
    pidfd_send_signal(watch->pidfd, SIGKILL, NULL, 0);
    forget(watch);
}

static void on_exit_or_deadline(int fd, short events, void *watch)
{
    (void)fd, (void)events;
    end(watch, SIGKILL);
}

/* A run that has computed for long yields to those that have not. A crowded one has done so all along. */
static void demote_if_busy(Watch *watch)
{
    clockid_t cpu_clock = 0;
    if (watch->crowded || watch->cpu_us >= PEN_AFTER_CPU_US ||
        clock_getcpuclockid(watch->pid, &cpu_clock) != 0)
        return;
    watch->cpu_us = clock_us(cpu_clock);
    if (watch->cpu_us >= DEMOTE_AFTER_CPU_US)
        spawn_demote(watch->pid, NICE_WHEN_BUSY);
}

/*
 * However nice, each runnable process now and then keeps a core for a whole tick, and a crowd of them adds
 * up. So while several tenants are active, crowded and very long runs are kept off an eighth of the cores.
 */
static void pen_if_contended(const Supervisor *supervisor, Watch *watch)
{
    bool penned =
        (watch->crowded || watch->cpu_us >= PEN_AFTER_CPU_US) && now_ms() < supervisor->contended_until_ms;
    cpu_set_t cores;
    if (penned == watch->penned || sched_getaffinity(0, sizeof cores, &cores) < 0)
        return;
    watch->penned = penned;
    int kept_free = penned && CPU_COUNT(&cores) > 1 ? (CPU_COUNT(&cores) + 7) / 8 : 0;
    for (size_t core = 0; kept_free; core++) {
        kept_free -= CPU_ISSET(core, &cores);
        CPU_CLR(core, &cores);
    }
    sched_setaffinity(watch->pid, sizeof cores, &cores);
}

static void measure(Watch *watch)
{
    AUTO_FREE char *path = text_format("/proc/%d/status", watch->pid);
    watch->memory_bytes = max_i64(read_proc_number(path, "\nRssAnon:"), 0) * (int64_t)KIB;
    demote_if_busy(watch);
}

static void on_patrol(int fd, short events, void *context)
{
    (void)fd, (void)events;
    Supervisor *supervisor = context;
    Watch *largest = NULL;
    int64_t total_bytes = 0;
    for (Watch *watch = LIST_FIRST(&supervisor->watches), *next = NULL; watch; watch = next) {
        next = LIST_NEXT(watch, link);
        measure(watch);
        pen_if_contended(supervisor, watch);
        if (watch->memory_bytes > watch->memory_limit_bytes) {
            end(watch, SIGNAL_OVER_MEMORY);
            continue;
        }
        total_bytes += watch->memory_bytes;
        largest = !largest || watch->memory_bytes > largest->memory_bytes ? watch : largest;
    }
    bool near_limit = total_bytes > supervisor->config.max_total_memory_bytes / 4 * 3;
    if (near_limit != supervisor->near_memory_limit)
        children_tell(supervisor, ROLE_GATEWAY, &(Message){.type = MSG_MEMORY, .head.number = near_limit});
    supervisor->near_memory_limit = near_limit;
    bool short_of_memory = largest && total_bytes > supervisor->config.max_total_memory_bytes;
    if (short_of_memory)
        end(largest, SIGNAL_HOST_MEMORY);
    if (near_limit || !LIST_EMPTY(&supervisor->watches))
        timer_start(supervisor->watch_timer, short_of_memory ? 0 : PATROL_MS);
}

bool watch_start(Supervisor *supervisor, int pidfd, WatchHead limits)
{
    AUTO_CLOSE int fd = pidfd;
    AUTO_FREE char *path = text_format("/proc/self/fdinfo/%d", fd);
    int64_t pid = read_proc_number(path, "\nPid:"); /* Only a pidfd has this line; it is -1 after the exit. */
    if (pid <= 0)
        return pid != UNREADABLE;
    Watch *watch = must(malloc(sizeof *watch));
    *watch = (Watch){.pidfd = take_fd(&fd),
                     .pid = (pid_t)pid,
                     .memory_limit_bytes = limits.memory_bytes,
                     .crowded = limits.crowded};
    watch->ends = must(event_new(supervisor->loop, watch->pidfd, EV_READ, on_exit_or_deadline, watch));
    struct timeval left = timeval_of_ms(min_i64(max_i64(limits.kill_at_ms, 0) - now_ms(), INT32_MAX));
    event_add(watch->ends, &left);
    LIST_INSERT_HEAD(&supervisor->watches, watch, link);
    if (watch->crowded)
        spawn_demote((pid_t)pid, NICE_WHEN_CROWDED);
    pen_if_contended(supervisor, watch);
    demote_if_busy(watch);

    if (!supervisor->watch_timer)
        supervisor->watch_timer = must(evtimer_new(supervisor->loop, on_patrol, supervisor));
    if (!evtimer_pending(supervisor->watch_timer, NULL))
        timer_start(supervisor->watch_timer, PATROL_MS);
    return true;
}
