/* ainl-zygote: the fork server, and in each fork one worker. */
#include "worker/capabilities.h"
#include "worker/ptc/serve.h"
#include "worker/request.h"
#include "worker/zygote.h"

static void serve(Host *host, Buf *body)
{
    if (host->kind == REQUEST_CAPABILITIES)
        capabilities_serve(host);
    if (host->kind == REQUEST_PTC)
        ptc_serve(host, body);
    request_serve(host, body);
}

static void worker_main(void)
{
    host_main(serve);
}

int main(int argc, char **argv)
{
    zygote_main(argc, argv, worker_main);
}
