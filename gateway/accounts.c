/* Accounts. Runs in the gateway. Tokens are looked up by their digests, so timing tells nothing of one. */
#include "gateway/accounts.h"

#include "lib/digest.h"

#include <math.h>
#include <stdio.h>

enum { ACCOUNTS_MAX = 2 * TENANTS_MAX };

#define ACCOUNT_BUFFERS_MAX_BYTES (256 * MIB)

/* The adapters whose every call would fail, for lack of a store or a setting. */
static void list_unusable(json_object *context, const Gateway *gateway, const Tenant *tenant)
{
    AdapterSet unusable = (AdapterSet)json_object_get_int64(settings_get(&gateway->settings, "unconfigured"));
    unusable |= hosts_empty(&tenant->hosts) ? catalog_bit_of(ADAPTER_HTTP) : 0;
    unusable |= json_object_object_length(tenant->bridges) ? 0 : catalog_bit_of(ADAPTER_BRIDGE);
    for (AdapterId id = 0; id < ADAPTER_PROVIDED_COUNT; id++)
        if (unusable & catalog_bit_of(id))
            document_append_text(context, "unusable", str_from(catalog_at(id)->name));
}

static Buf context_of(const Gateway *gateway, const Tenant *tenant)
{
    AUTO_JSON json_object *context = document_new();
    document_set(context, "env", json_object_get(tenant->env));
    document_set(context, "tools", json_object_new_array());
    json_object_object_foreach (tenant->tools, name, tool) {
        (void)tool;
        document_append_text(context, "tools", str_from(name));
    }
    if (tenant->manifest.len)
        document_set(context, "has_manifest", json_object_new_boolean(true));
    if (tenant->inspection)
        document_set_int(context, "inspection", tenant->inspection);
    list_unusable(context, gateway, tenant);
    Buf text = {0};
    buf_add(&text, document_text(context));
    return text;
}

static Account *account_at(const Gateway *gateway, json_object *index)
{
    return index ? &gateway->accounts[json_object_get_int64(index)] : NULL;
}

static Account *open_account(Gateway *gateway, const Tenant *tenant)
{
    int64_t index = json_object_object_length(gateway->data_owners);
    if (index == ACCOUNTS_MAX) /* Our successor starts without the retired ones. */
        fatal("too many tenants have come and gone");
    document_set_int(gateway->data_owners, tenant->data_key, index);
    Account *account = &gateway->accounts[index];
    *account = (Account){.gateway = gateway,
                         .buffers = budget_of_bytes(ACCOUNT_BUFFERS_MAX_BYTES),
                         .rate_allowance = INFINITY};
    account->buffers.parent = &gateway->buffers;
    for (int64_t depth = 0; depth <= RUN_DEPTH_MAX; depth++) {
        account->lanes[depth] = (Lane){.account = account, .depth = depth};
        TAILQ_INIT(&account->lanes[depth].queue);
    }
    account->checks = (Lane){.account = account};
    TAILQ_INIT(&account->checks.queue);
    return account;
}

/* What is left of a removed tenant: enough for the requests that it has in flight to end. */
typedef struct {
    Tenant tenant; /* First, so that a pointer to it is a pointer to this. */
    char name[NAME_SIZE];
} Remains;

static void retire(Account *account)
{
    Remains *remains = must(calloc(1, sizeof *remains));
    snprintf(remains->name, sizeof remains->name, "%s", account->tenant->name);
    remains->tenant.name = remains->name;
    remains->tenant.grant = account->tenant->grant;
    remains->tenant.grant.enabled &= catalog_bit_of(ADAPTER_CORE);
    memcpy(remains->tenant.data_key, account->tenant->data_key, sizeof remains->tenant.data_key);
    memcpy(remains->tenant.quotas, account->tenant->quotas, sizeof remains->tenant.quotas);
    account->tenant = &remains->tenant;
    account->is_retired = true;
}

static void take_on(Gateway *gateway, const Tenant *tenant)
{
    Account *account = account_at(gateway, json_object_object_get(gateway->data_owners, tenant->data_key));
    account = account ? account : open_account(gateway, tenant);
    if (account->is_retired)
        free((Remains *)account->tenant);
    account->tenant = tenant;
    account->is_retired = false;
    account->may_have_jobs = true;
    buf_free(&account->context);
    account->context = context_of(gateway, tenant);
    const Str *digests = (const Str *)tenant->token_digests.ptr;
    for (size_t i = 0; i < tenant->token_digests.len / sizeof *digests; i++)
        document_set_int(gateway->token_owners, digests[i].ptr, account - gateway->accounts);
}

void accounts_update(Gateway *gateway)
{
    if (!gateway->accounts) { /* Pages that are never touched cost nothing. */
        gateway->accounts = must(calloc(ACCOUNTS_MAX + 1, sizeof(Account)));
        gateway->data_owners = document_new();
    }
    json_object_put(gateway->token_owners);
    gateway->token_owners = document_new();
    for (Account *account = gateway->accounts; account->tenant; account++)
        if (!account->is_retired)
            retire(account);
    for (size_t i = 0; i < gateway->settings.tenant_count; i++)
        take_on(gateway, &gateway->settings.tenants[i]);
}

Account *account_by_token(const Gateway *gateway, Str token)
{
    json_object *index = json_object_object_get(gateway->token_owners, sha256_of(token, STR("")).hex);
    return token.len ? account_at(gateway, index) : NULL;
}

Account *account_by_data_key(const Gateway *gateway, Str key)
{
    Account *account = account_at(gateway, document_get(gateway->data_owners, key));
    return account && !account->is_retired ? account : NULL;
}

/* A bucket that holds one second's worth. */
bool account_admit_rate(Exchange *exchange)
{
    Account *account = exchange->account;
    double rate = (double)account->tenant->quotas[QUOTA_RUNS_PER_SECOND];
    int64_t now = now_us();
    account->rate_allowance =
        fmin(account->rate_allowance + rate * (double)(now - account->rate_checked_us) / 1e6, rate);
    account->rate_checked_us = now;
    if (account->rate_allowance < 1) {
        exchange_refuse(exchange,
                        (Refusal){429, "RATE_LIMITED", "This tenant has used its runs_per_second quota"});
        return false;
    }
    account->rate_allowance--;
    return true;
}

/* It is forgotten even if the store then fails: a crash may lose usage, but never doubles it. */
bool account_save_usage(Account *account, StoreDone *done, void *context)
{
    Consumption usage = account->usage;
    bool sent = store_ask(&account->gateway->store, account->tenant->data_key, STORE_USAGE,
                          FIELDS(FIELD_NUMBER(usage.runs), FIELD_NUMBER(usage.cpu_us),
                                 FIELD_NUMBER(usage.calls), FIELD_NUMBER(usage.call_bytes)),
                          done, context);
    if (sent)
        account->usage = (Consumption){0};
    return sent;
}

void accounts_save_usage(Gateway *gateway)
{
    for (Account *account = gateway->accounts; account->tenant; account++)
        if (account->usage.runs || account->usage.cpu_us || account->usage.calls)
            account_save_usage(account, NULL, NULL);
}
