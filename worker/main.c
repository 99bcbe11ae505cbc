/* ainl-zygote: the fork server, and in each fork one worker. */
#include "worker/host.h"
#include "worker/zygote.h"

int main(int argc, char **argv)
{
    zygote_main(argc, argv, host_main);
}
