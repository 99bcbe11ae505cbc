/* `ainl ptc transcript`: a recorded run's conversation with the model, read in an analysis session. */
#include "cli/ptc/sources.h"

#include "cli/output/terminal.h"
#include "cli/ptc/connection.h"
#include "cli/ptc/private_files.h"
#include "cli/ptc/program.h"

#include <fcntl.h>

static const char program[] =
    "(when-not (:complete (analysis/open data/run)) (fail \"the run's record is incomplete\"))"
    "(def exchanges"
    "  (loop [all [] cursor nil]"
    "    (let [page (analysis/read data/run {:collection \"model_exchanges\" :cursor cursor})"
    "          all (into all (:items page))]"
    "      (if (:truncated page) (recur all (:next_cursor page)) all))))"
    "(when (empty? exchanges) (fail \"the run had no conversation with a model\"))"
    "(when (some :too_large exchanges) (fail \"an exchange was too large to be recorded\"))"
    "{:schema_version 1 :run_id data/run :conversation (map #(dissoc % \"relationships\") exchanges)}";

ExitStatus ptc_transcript(const Invocation *invocation)
{
    Heap *heap = invocation->heap;
    const char *path = flag_value(invocation, FLAG_PRIVATE_OUTPUT);
    if (!path)
        options_refuse(&invocation->usage, "name a new file with --private-output FILE");
    AUTO_CONNECTION Connection connection;
    Error err;
    bool is_open = connection_open(&connection, invocation, PTC_ANALYSE, NULL, &err);
    if (is_open)
        field_set_text(heap, field_object(heap, connection.body, "context"), "run", invocation->operands[0]);
    Value reply = is_open ? connection_send(&connection, value_string(heap, str_from(program)))
                          : service_failure(heap, &err);
    Value error = field(reply, "error");
    if (error.type == VALUE_MAP)
        terminal_say("evidence_unavailable: %.*s", STR_ARG(field_text(error, "message")));
    else if (!program_succeeded(reply))
        program_show_failure(reply, "", STR(""));
    else if (!private_file_write_json(AT_FDCWD, path, field(reply, "result"), &err))
        terminal_say("%s", err.message);
    else
        return STATUS_OK;
    return STATUS_FAILED;
}
