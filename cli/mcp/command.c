/* `ainl mcp`. The user who starts it grants; the agent on the other end is trusted with nothing more. */
#include "cli/commands.h"

#include "cli/fields.h"
#include "cli/mcp/tools.h"
#include "cli/mcp/transport.h"
#include "cli/output/terminal.h"

/* A profile that was asked for and cannot hold must not be passed over. */
static Invocation with_mcp_profile(const Invocation *invocation, const char **profile)
{
    Invocation changed = *invocation;
    *profile = getenv("AINL_MCP_PROFILE");
    if (str_from(*profile).len == 0 || flag_value(invocation, FLAG_PROFILE))
        return changed;
    if (invocation->server)
        options_refuse(
            &invocation->usage,
            "AINL_MCP_PROFILE cannot be used with --server: only the service's operator can set it");
    changed.given[FLAG_PROFILE] = (Given){profile, 1};
    return changed;
}

/* Cancelling a call closes its connection. */
static const char *const stop_when_cancelled[] = {"Ainl-Stop-On-Disconnect: true", NULL};

static bool exposes(const Session *session, const char *tool)
{
    return map_find(session->tools, str_from(tool)) != NULL;
}

/* A private supervisor that cannot start never will. A running service may be back by the first call. */
static bool open_service(Session *session, Error *err)
{
    LocalNeeds needs = {.state = exposes(session, "ainl_run") || exposes(session, "ainl_ptc_run"),
                        .ptc = exposes(session, "ainl_ptc_run") || exposes(session, "ainl_ptc_health_check")};
    if (!service_open(&session->service, session->invocation, needs, err))
        return false;
    session->service.root = &session->root;
    session->service.headers = stop_when_cancelled;
    if (session->invocation->server)
        return true;
    Value health =
        service_call(&session->service, (Request){.method = "GET", .path = "/health"}, value_null());
    return !map_find(health, STR("error")) ||
           error_set(err, ERR_SERVICE, "%.*s", STR_ARG(field_text(health, "error")));
}

ExitStatus command_mcp(const Invocation *invocation)
{
    const char *profile = NULL;
    Invocation granted = with_mcp_profile(invocation, &profile);
    Session session = {&granted, invocation->heap, .service.private_socket = -1};
    tools_expose(&session);
    Streams streams = transport_claim();
    const char *root = flag_value(invocation, FLAG_ROOT);
    Error err;
    bool is_ready = root_open(&session.root, root ? root : ".", &err) && open_service(&session, &err);
    if (is_ready)
        transport_serve(&session, streams);
    else
        terminal_say("%s", err.message);
    service_close(&session.service);
    root_close(&session.root);
    return status_of(is_ready);
}
