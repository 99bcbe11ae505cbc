/* Running the jobs that the store holds. */
#pragma once

#include "gateway/gateway.h"

/* The account has a new job, or will have by the time the store reads what is sent next. */
void jobs_notice(Account *account);

/* Recovers from the last gateway's end if that is still to do, then claims whatever can be run. */
void jobs_resume(Gateway *gateway);

/* Stops the job if it is running here. Its end is then recorded as any other's is. */
void jobs_stop(Account *account, Str id);
