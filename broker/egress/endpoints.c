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

static Target parse_or_die(const char *source, json_object *url)
{
    Target target;
    Error err;
    if (!target_parse(document_str(url), &target, &err))
        fatal("%s: %s", source, err.message);
    return target;
}

static void prepare_service(const Settings *settings, const char *adapter, const char *source)
{
    json_object *service = json_object_object_get(settings_get(settings, "broker"), adapter);
    Str metrics_path = document_str(json_object_object_get(service, "metrics_path"));
    if (document_str(json_object_object_get(service, "url")).len == 0)
        return;
    CLEANUP(target_free) Target target = parse_or_die(source, json_object_object_get(service, "url"));
    require_listed(settings, source, &target.origin);
    if (metrics_path.len)
        add_metrics_url(service, &target, metrics_path);
}

/* Operators give the API's base, as they do to other clients. */
static void complete_model_url(json_object *model)
{
    Str url = document_str(json_object_object_get(model, "url"));
    if (!model || strstr(url.ptr, "/chat/completions"))
        return;
    Str base = str_slice(url, 0, strcspn(url.ptr, "?#"));
    AUTO_FREE char *whole = text_format("%.*s%schat/completions%s", (int)base.len, base.ptr,
                                        str_ends(base, "/") ? "" : "/", url.ptr + base.len);
    document_set_text(model, "url", str_from(whole));
}

/* Each member is a URL, or a tool that may have one. */
static void check_each(const Tenant *tenant, json_object *endpoints)
{
    json_object_object_foreach (endpoints, name, endpoint) {
        json_object *url = json_object_is_type(endpoint, json_type_string)
                               ? endpoint
                               : json_object_object_get(endpoint, "url");
        AUTO_FREE char *source = text_format("tenant %s, endpoint %s", tenant->name, name);
        Target target = url ? parse_or_die(source, url) : (Target){0};
        target_free(&target);
    }
}

void endpoints_prepare(const Settings *settings)
{
    complete_model_url(json_object_object_get(settings_get(settings, "broker"), "llm"));
    prepare_service(settings, "ptc_runner", "AINL_PTC_RUNNER_URL");
    prepare_service(settings, "llm_query", "AINL_LLM_QUERY_URL");
    prepare_service(settings, "llm", "llm.url");
    for (size_t i = 0; i < settings->tenant_count; i++) {
        check_each(&settings->tenants[i], settings->tenants[i].bridges);
        check_each(&settings->tenants[i], settings->tenants[i].tools);
    }
}
