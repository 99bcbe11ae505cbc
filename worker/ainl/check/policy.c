/*
 * What each step uses, judged by the grant. Runs in the worker. Effects come from the compiler, never from
 * IR.
 */
#include "worker/ainl/check/policy.h"

#include "lib/words.h"
#include "policy/hosts.h"

/* Functions such as core.env and core.sleep have their effect inside an expression too. */
static void note_effect(const Operand *operand, void *effects)
{
    if (operand->kind == OPERAND_CALL && operand->call.builtin)
        *(unsigned *)effects |= 1U << operand->call.builtin->effect;
}

static size_t report_use(const Step *step, Use use, const Grant *grant, ViolationHandler *report, void *state)
{
    Violation found[VIOLATIONS_MAX];
    size_t count = grant_violations(grant, use, found);
    for (size_t i = 0; i < count; i++)
        report(step, &found[i], state);
    return count;
}

static size_t report_step(const Step *step, const Grant *grant, ViolationHandler *report, void *state)
{
    unsigned effects = step->op == OP_X && step->call.builtin ? 1U << step->call.builtin->effect : 0;
    call_walk(&step->call, note_effect, &effects);
    size_t count = report_use(step, step->use, grant, report, state);
    for (EffectTier effect = EFFECT_PURE + 1; effect < EFFECT_COUNT; effect++)
        if (effects >> effect & 1 && effect != step->use.effect)
            count += report_use(step, (Use){.effect = effect}, grant, report, state);
    return count;
}

void policy_find_violations(const Program *program, const Grant *grant, ViolationHandler *report, void *state)
{
    for (const Step *step = NULL; (step = program_next_step(program, step));)
        report_step(step, grant, report, state);
}

void policy_gate_calls(Program *program, const Grant *grant)
{
    Error err;
    for (Step *step = NULL; (step = program_next_step(program, step));)
        if (step->use.adapter.len && !step->refusal.code && !grant_admits(grant, step->use, &err))
            step->refusal = (Refusal){err_denied, arena_copy(&program->arena, str_from(err.message))};
}

static void warn_of_violation(const Step *step, const Violation *violation, void *diagnostics)
{
    diagnose(diagnostics, LEVEL_WARNING, violation->code, step_place(step, step->span),
             "%s, so a run is refused", violation->message);
}

static bool is_available(const Host *host, Use use, Error *err)
{
    if (!grant_admits(&host->grant, use, err))
        return false;
    if (!(host->unusable & catalog_bit(catalog_find(use.adapter))))
        return true;
    return error_set(
        err, ERR_ADAPTER, "the operator has not set up what %.*s needs%s", STR_ARG(use.adapter),
        str_is(use.adapter, "http")
            ? ": no host is allowed; list them with --http-allow-host or the tenant's allow_hosts"
            : "");
}

/* False unless the URL plainly shows them. Reading URLs in earnest is the broker's work. */
static bool read_origin(Str url, HostName *name, int64_t *port)
{
    Str scheme = str_cut(&url, ':');
    if (!text_among_nocase(scheme, "http https") || !str_starts(url, "//"))
        return false;
    Str authority = str_skip(url, strlen("//"));
    for (const char *end = "/?#"; *end; end++)
        authority = str_cut(&(Str){authority.ptr, authority.len}, *end);
    Str digits;
    *port = str_is_nocase(scheme, "http") ? 80 : 443;
    return host_name_parse(host_split_port(authority, &digits), name) &&
           (digits.len == 0 || (str_to_int(digits, port) && *port > 0 && *port <= UINT16_MAX));
}

static bool leaves_out(Buf rules, const HostName *name, int64_t port, Budget *budget)
{
    budget_work(budget, rules.len / 16);
    return rules.len && !hosts_allow(&(HostList){rules}, name, (int)port);
}

static void warn_of_host(Program *program, const Host *host, const Step *step)
{
    const Operand *url = step->call.args;
    HostName name;
    int64_t port = 0;
    if (!str_is(step->use.adapter, "http") || !step->call.count ||
        !read_origin(operand_plain(url), &name, &port))
        return;
    bool is_unlisted = leaves_out(host->listed_hosts, &name, port, program->heap->budget);
    if (is_unlisted || leaves_out(host->narrowed_hosts, &name, port, program->heap->budget))
        diagnose(&program->diagnostics, LEVEL_WARNING, "AINL_HOST_NOT_ALLOWED", step_place(step, url->text),
                 "host `%s`, port %d, is not in %s; the step fails if it is reached", name.text, (int)port,
                 is_unlisted ? "--http-allow-host or the tenant's allow_hosts"
                             : "the request's adapters.http.allow_hosts");
}

void policy_warn(Program *program, const Host *host)
{
    Error err;
    for (const Step *step = NULL; (step = program_next_step(program, step));) {
        if (report_step(step, &host->grant, warn_of_violation, &program->diagnostics) ||
            !step->use.adapter.len)
            continue;
        if (is_available(host, step->use, &err))
            warn_of_host(program, host, step);
        else
            diagnose(&program->diagnostics, LEVEL_WARNING, "AINL_ADAPTER_UNAVAILABLE",
                     step_place(step, step->op == OP_R ? step->use.adapter : step->span), "%s", err.message);
    }
}
