/* Running the jobs that the store holds. */
#pragma once

#include "gateway/gateway.h"

void jobs_init(Gateway *gateway);

/* Whether this host may now start the account's jobs, and fire its schedules. */
bool jobs_run_here(const Account *account);

/* The account has a new job, or will have by the time the store reads what is sent next. */
void jobs_notice(Account *account);

/* Renews our lease, and then repairs any difference between the jobs that we run and the store's record. */
void jobs_resume(Gateway *gateway);
