/*
 * ainl-broker: the only way out for a run. It has the network, the operator's secrets and a read-only view of
 * the resolver's and the TLS library's files. It cannot listen, write a file or start a process.
 */
#include "broker/broker.h"

#include "confine/confine.h"
#include "confine/filter.h"
#include "messages/child.h"

#include <errno.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/socket.h>

#define THREAD_FLAGS                                                                                         \
    (CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM | CLONE_SETTLS |       \
     CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID)

static const SyscallRule broker_rules[] = {
    ALLOW_IF(socketpair, ARG_IS(0, AF_UNIX), ARG_MASKED(1, 0xF, SOCK_STREAM)),
    ALLOW(connect),
    ALLOW(getsockname),
    ALLOW(getpeername),
    ALLOW(getsockopt),
    ALLOW(setsockopt),
    ALLOW(sendto),
    ALLOW(recvfrom),

    ALLOW(pipe2),
    ALLOW(eventfd2),
    /* libcurl resolves each name in a thread. clone3's flags cannot be inspected, so glibc must fall back. */
    REFUSE(clone3, ENOSYS),
    ALLOW_IF(clone, ARG_IS(0, THREAD_FLAGS)),
    ALLOW_IF(mmap, ARG_MASKED(2, PROT_EXEC, 0), ARG_MASKED(3, MAP_TYPE, MAP_PRIVATE)),
    REFUSE_IF(mmap, EACCES, ARG_MASKED(2, PROT_EXEC, PROT_EXEC)), /* A name-service module does not load. */
    ALLOW_IF(mprotect, ARG_MASKED(2, PROT_EXEC, 0)),
    ALLOW(madvise),
    ALLOW(set_robust_list),
    ALLOW(rseq),
    ALLOW(rt_sigaction),

    ALLOW(exit),
    ALLOW(sched_getaffinity),
    ALLOW(sched_yield),
    ALLOW(getpid),
    ALLOW(gettid),
    ALLOW(getuid),
    ALLOW(geteuid),
    ALLOW(getgid),
    ALLOW(getegid),
    ALLOW(sysinfo),
    ALLOW(time),
    {0},
};

static void on_gateway_closed(void *broker, bool misbehaved)
{
    (void)misbehaved;
    ((Broker *)broker)->gateway = NULL;
    session_close_all(broker);
}

static bool on_link(void *owner, Message *message)
{
    static const Handler handlers[MSG_COUNT] = {
        [MSG_SESSION] = {session_open}, [MSG_NESTED_RESULT] = {nested_on_result}};
    static const Peer gateway = {handlers, on_gateway_closed};
    Broker *broker = owner;
    if (message->fds[0] < 0)
        fatal("out of descriptors");
    if (message->head.number == ROLE_STORE) {
        store_client_link(&broker->store, broker->loop, take_fd(&message->fds[0]));
    } else {
        channel_close(&broker->gateway);
        session_close_all(broker);
        broker->gateway = channel_open(broker->loop, take_fd(&message->fds[0]), &gateway, broker);
    }
    return true;
}

static bool on_reload(void *owner, Message *message)
{
    Broker *broker = owner;
    generation_release(broker->generation);
    broker->generation = generation_new(broker->loop, message->body);
    return true;
}

int main(int argc, char **argv)
{
    static const Handler handlers[MSG_COUNT] = {[MSG_LINK] = {on_link},
                                                [MSG_SETTINGS] = {on_reload},
                                                [MSG_PING] = {child_on_ping},
                                                [MSG_COMMAND_STARTED] = {command_on_started},
                                                [MSG_COMMAND_ENDED] = {command_on_ended},
                                                [MSG_HELPER_STARTED] = {folder_on_started}};

    static Broker broker;

    Buf settings = {0};
    unsigned layers = child_begin(argc, argv, &settings);
    broker.loop = must(event_base_new());
    broker.generation = generation_new(broker.loop, buf_str(&settings));
    buf_free(&settings);
    broker.has_store = json_object_get_boolean(settings_get(&broker.generation->settings, "has_store"));
    store_client_init(&broker.store);

    confine_enter(&(Confinement){
        .layers = layers,
        .files.readable = confine_network_folders,
        .connects = true,
        .syscalls = (const SyscallRule *[]){filter_base, filter_event_loop, filter_file_reading,
                                            filter_internet, broker_rules, NULL},
    });
    broker.supervisor = child_serve(broker.loop, handlers, &broker);
    return event_base_dispatch(broker.loop);
}
