/* What each client may ask of the store: the broker reads no job or workflow, and the gateway no queue. */
#include "broker/store/operations.h"

static const OperationRow rows[STORE_OPERATION_COUNT] = {
    [STORE_QUEUE_PUT] = {"tntt", queue_put, .client = ROLE_BROKER},
    [STORE_QUEUE_GET] = {"ttn", queue_get, .client = ROLE_BROKER},
    [STORE_QUEUE_ACK] = {"ttt", queue_ack, .client = ROLE_BROKER},
    [STORE_QUEUE_LEN] = {"tt", queue_len, .client = ROLE_BROKER, .needs_no_lock = true},
    [STORE_CACHE_GET] = {"ttt", cache_get, .client = ROLE_BROKER, .needs_no_lock = true},
    [STORE_CACHE_SET] = {"ttttnn", cache_set, .client = ROLE_BROKER},
    [STORE_CACHE_DELETE] = {"ttt", cache_delete, .client = ROLE_BROKER},
    [STORE_MEMORY_PUT] = {"tttttttttnnn", memory_put, .client = ROLE_BROKER},
    [STORE_MEMORY_APPEND] = {"tttttttttnnn", memory_append, .client = ROLE_BROKER},
    [STORE_MEMORY_GET] = {"tttt", memory_get, .client = ROLE_BROKER},
    [STORE_MEMORY_DELETE] = {"tttt", memory_delete, .client = ROLE_BROKER},
    [STORE_MEMORY_LIST] = {"tttttttnnnnnnnn", memory_list, .client = ROLE_BROKER, .needs_no_lock = true},
    [STORE_MEMORY_PRUNE] = {"tt", memory_prune, .client = ROLE_BROKER},
    [STORE_FOLDER_BYTES] = {"tn", usage_folder, .client = ROLE_BROKER},
    [STORE_JOB_EFFECT] = {"ttt", job_effect, .client = ROLE_BROKER},
    [STORE_INSPECTION_ADD] = {"ttttnnnn", inspection_add, .client = ROLE_BROKER},
    [STORE_INSPECTION_RUNS] = {"ttn", inspection_list, .client = ROLE_BROKER},
    [STORE_INSPECTION_OPEN] = {"ttn", inspection_describe, .client = ROLE_BROKER},
    [STORE_INSPECTION_READ] = {"ttttnn", inspection_page, .client = ROLE_BROKER},

    [STORE_USAGE] = {"tnnnn", usage_add, .client = ROLE_GATEWAY},
    [STORE_JOB_ADD] = {"ttttttnnnn", job_add, .client = ROLE_GATEWAY},
    [STORE_JOB_CLAIM] = {"tttn", job_claim, .client = ROLE_GATEWAY, .needs_no_lock = true},
    [STORE_JOB_FINISH] = {"tttntn", job_finish, .client = ROLE_GATEWAY},
    [STORE_JOB_ABANDON] = {"ttt", job_abandon, .client = ROLE_GATEWAY},
    [STORE_JOB_GET] = {"tt", job_get, .client = ROLE_GATEWAY, .needs_no_lock = true},
    [STORE_JOB_LIST] = {"tnnn", job_list, .client = ROLE_GATEWAY, .needs_no_lock = true},
    [STORE_JOB_CANCEL] = {"tt", job_cancel, .client = ROLE_GATEWAY},
    [STORE_JOB_DELETE] = {"tt", job_delete, .client = ROLE_GATEWAY},
    [STORE_DOCUMENT_PUT] = {"tttttn", stored_put, .client = ROLE_GATEWAY},
    [STORE_DOCUMENT_GET] = {"ttt", stored_get, .client = ROLE_GATEWAY, .needs_no_lock = true},
    [STORE_DOCUMENT_LIST] = {"tt", stored_list, .client = ROLE_GATEWAY, .needs_no_lock = true},
    [STORE_DOCUMENT_DELETE] = {"ttt", stored_delete, .client = ROLE_GATEWAY},
    [STORE_TOKEN_SET] = {"ttt", token_set, .client = ROLE_GATEWAY},
    [STORE_TOKEN_FIND] = {"ttt", token_find, .client = ROLE_GATEWAY, .needs_no_lock = true},
    [STORE_LEASE] = {"tt", upkeep_lease, .client = ROLE_GATEWAY, .needs_no_lock = true},
    [STORE_DUE] = {"t", upkeep_due, .client = ROLE_GATEWAY, .needs_no_lock = true},
    [STORE_EXPIRE] = {"t", upkeep_expire, .client = ROLE_GATEWAY},
    [STORE_SCHEDULES_FIRE] = {"tnnn", schedules_fire, .client = ROLE_GATEWAY},
};

const OperationRow *operation_row(int64_t number, Role client)
{
    return number >= 0 && number < STORE_OPERATION_COUNT && rows[number].client == client ? &rows[number]
                                                                                          : NULL;
}
