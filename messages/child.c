/* Start-up shared by the gateway, broker, store and zygote. Trusts the supervisor. */
#include "messages/child.h"

#include "messages/wire.h"

#include <errno.h>
#include <stdio.h>
#include <sys/prctl.h>

static void on_terminate(int signal_number)
{
    _exit(128 + signal_number);
}

static noreturn void explain_and_exit(const char *argument)
{
    bool version = strcmp(argument, "--version") == 0;
    printf("%s %s\n", program_invocation_short_name,
           version ? PRODUCT_VERSION : "is started by ainl-supervisor; see its --help");
    exit(version || strcmp(argument, "--help") == 0 ? 0 : 2);
}

unsigned child_begin(int argc, char **argv, Buf *settings)
{
    if (argc > 1)
        explain_and_exit(argv[1]);
    if (prctl(PR_SET_NAME, argv[0]) < 0 || prctl(PR_SET_DUMPABLE, 0) < 0 ||
        prctl(PR_SET_PDEATHSIG, SIGKILL) < 0)
        fatal("cannot set the process's attributes: %s", strerror(errno));
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGTERM, on_terminate); /* The first process of a pid namespace has no default actions. */
    Message message;
    if (!wire_receive(CONTROL_FD, &message, settings) || message.type != MSG_SETTINGS)
        explain_and_exit("");
    return (unsigned)message.head.number;
}

void child_ready(void)
{
    if (!wire_send(CONTROL_FD, &(Message){.type = MSG_READY}))
        _exit(0);
}
