/* What each client may ask of the store. The broker cannot read a job or a workflow, nor the gateway a queue.
 */
#include "broker/store/operations.h"

static const OperationRow rows[STORE_OPERATION_COUNT] = {
    [STORE_QUEUE_PUT] = {"tntt", queue_put, ROLE_BROKER},
    [STORE_QUEUE_GET] = {"ttn", queue_get, ROLE_BROKER},
    [STORE_QUEUE_ACK] = {"ttt", queue_ack, ROLE_BROKER},
    [STORE_QUEUE_LEN] = {"tt", queue_len, ROLE_BROKER},
    [STORE_CACHE_GET] = {"ttt", cache_get, ROLE_BROKER},
    [STORE_CACHE_SET] = {"ttttnn", cache_set, ROLE_BROKER},
    [STORE_CACHE_DELETE] = {"ttt", cache_delete, ROLE_BROKER},
    [STORE_MEMORY_PUT] = {"tttttttttnnn", memory_put, ROLE_BROKER},
    [STORE_MEMORY_APPEND] = {"tttttttttnnn", memory_append, ROLE_BROKER},
    [STORE_MEMORY_GET] = {"tttt", memory_get, ROLE_BROKER},
    [STORE_MEMORY_DELETE] = {"tttt", memory_delete, ROLE_BROKER},
    [STORE_MEMORY_LIST] = {"tttttttnnnnnnnn", memory_list, ROLE_BROKER},
    [STORE_MEMORY_PRUNE] = {"tt", memory_prune, ROLE_BROKER},
    [STORE_FOLDER_BYTES] = {"tn", usage_folder, ROLE_BROKER},
    [STORE_JOB_EFFECT] = {"ttt", job_effect, ROLE_BROKER},

    [STORE_USAGE] = {"tnnnn", usage_add, ROLE_GATEWAY},
    [STORE_JOB_ADD] = {"ttttttnnnn", job_add, ROLE_GATEWAY},
    [STORE_JOB_CLAIM] = {"ttn", job_claim, ROLE_GATEWAY},
    [STORE_JOB_FINISH] = {"tttntn", job_finish, ROLE_GATEWAY},
    [STORE_JOB_ABANDON] = {"ttt", job_abandon, ROLE_GATEWAY},
    [STORE_JOB_RECOVER] = {"t", job_recover, ROLE_GATEWAY},
    [STORE_JOB_GET] = {"tt", job_get, ROLE_GATEWAY},
    [STORE_JOB_LIST] = {"tttn", job_list, ROLE_GATEWAY},
    [STORE_JOB_CANCEL] = {"tt", job_cancel, ROLE_GATEWAY},
    [STORE_JOB_DELETE] = {"tt", job_delete, ROLE_GATEWAY},
    [STORE_DOCUMENT_PUT] = {"tttttn", stored_put, ROLE_GATEWAY},
    [STORE_DOCUMENT_GET] = {"ttt", stored_get, ROLE_GATEWAY},
    [STORE_DOCUMENT_LIST] = {"tt", stored_list, ROLE_GATEWAY},
    [STORE_DOCUMENT_DELETE] = {"ttt", stored_delete, ROLE_GATEWAY},
    [STORE_TOKEN_SET] = {"ttt", token_set, ROLE_GATEWAY},
    [STORE_TOKEN_FIND] = {"ttt", token_find, ROLE_GATEWAY},
    [STORE_TICK] = {"t", schedules_tick, ROLE_GATEWAY},
    [STORE_SCHEDULES_FIRE] = {"tnnn", schedules_fire, ROLE_GATEWAY},
};

const OperationRow *operation_row(int64_t number, Role client)
{
    return number >= 0 && number < STORE_OPERATION_COUNT && rows[number].client == client ? &rows[number]
                                                                                          : NULL;
}
