/* The tenants' accounts: finding one, its rate, and its usage. */
#pragma once

#include "gateway/exchange.h"

/* Makes the accounts match the settings. Afterwards nothing points into the settings that these replaced. */
void accounts_update(Gateway *gateway);

static inline bool account_takes_jobs(const Account *account)
{
    return !account->is_retired && !account->gateway->is_draining;
}

/* Each gives NULL if there is none. */
Account *account_by_token(const Gateway *gateway, Str token);
Account *account_by_data_key(const Gateway *gateway, Str key);

/* Counts one run against runs_per_second. False, having refused the request, if there is no room for it. */
MUST_USE bool account_admit_rate(Exchange *exchange);

/* Adds what it has used to the store's totals, which `done` is given. False if the store cannot be asked. */
bool account_save_usage(Account *account, StoreDone *done, void *context);
void accounts_save_usage(Gateway *gateway);
