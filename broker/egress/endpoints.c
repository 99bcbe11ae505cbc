/* Checking the operator's URLs at start-up. Runs in the broker, since only it has the URL parser. */
#include "broker/egress/endpoints.h"

#include "broker/egress/target.h"
#include "lib/files.h"

static void require_listed(const Settings *settings, const char *source, const Origin *origin)
{
    CLEANUP(tenant_free) Tenant flags = tenant_new("");
    Error err;
    if (!tenant_apply(&flags, settings_get(settings, "flags"), &err))
        fatal("%s", err.message);
    if (!hosts_empty(&flags.hosts) && !hosts_allow(&flags.hosts, &origin->host, PORT_ANY))
        fatal("%s: http host blocked by allowlist: %s (--http-allow-host is given, so it must list this host "
              "too)",
              source, origin->host.text);
}

static void add_metrics_url(json_object *runner, Target *target, Str path)
{
    AUTO_FREE char *absolute = text_format("%s%s", str_starts(path, "/") ? "" : "/", path.ptr);
    char *url = NULL;
    if (curl_url_set(target->url, CURLUPART_PATH, absolute, 0) ||
        curl_url_set(target->url, CURLUPART_QUERY, NULL, 0) ||
        curl_url_get(target->url, CURLUPART_URL, &url, 0))
        fatal("AINL_PTC_METRICS_PATH is not a path");
    document_set_text(runner, "metrics_url", str_from(url));
    curl_free(url);
}

void endpoints_prepare(const Settings *settings)
{
    json_object *runner = json_object_object_get(settings_get(settings, "broker"), "ptc_runner");
    Str url = document_str(json_object_object_get(runner, "url"));
    Str metrics_path = document_str(json_object_object_get(runner, "metrics_path"));
    if (url.len == 0)
        return;
    CLEANUP(target_free) Target target = {0};
    Error err;
    if (!target_parse(url, &target, &err))
        fatal("AINL_PTC_RUNNER_URL: %s", err.message);
    require_listed(settings, "AINL_PTC_RUNNER_URL", &target.origin);
    if (metrics_path.len)
        add_metrics_url(runner, &target, metrics_path);
}
