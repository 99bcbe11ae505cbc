/* For LD_PRELOAD: each child of the program gets SIGINT before fork has returned to it. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

static void interrupt(void)
{
    raise(SIGINT);
}

__attribute__((constructor)) static void install(void)
{
    unsetenv("LD_PRELOAD");
    pthread_atfork(NULL, NULL, interrupt);
}
