/* `ainl ptc materialize`. A worker judges the candidate; nothing is written until it has. */
#include "cli/ptc/sources.h"

#include "cli/output/terminal.h"
#include "cli/ptc/connection.h"
#include "cli/ptc/private_files.h"
#include "cli/ptc/program.h"
#include "lib/files.h"
#include "lib/manifest_files.h"

#include <fcntl.h>
#include <sys/stat.h>

#define CANDIDATE "candidate.clj"

static void check_usage(const Invocation *invocation)
{
    bool exports = flag_value(invocation, FLAG_SOURCE_OUT);
    bool has_source = flag_value(invocation, FLAG_CANDIDATE);
    bool has_out = flag_value(invocation, FLAG_CANDIDATE_OUT);
    if (exports ? has_source || has_out || flag_value(invocation, FLAG_ACCEPT_WIDENED)
                : !has_source || !has_out)
        options_refuse(&invocation->usage, "give either --source-out FILE, or --source FILE and --out DIR");
    if (flag_is_on(invocation, FLAG_TARGET_WORKFLOW) == !!flag_value(invocation, FLAG_TARGET_MISSION))
        options_refuse(&invocation->usage, "give either --workflow or --target-mission NAME");
    if (!flag_value(invocation, FLAG_COMPONENT))
        options_refuse(&invocation->usage, "name the component with --component ID");
    if (!invocation->operands[0] && !invocation->server)
        options_refuse(&invocation->usage,
                       "materialize needs a MANIFEST, or a --server that has one installed");
}

static bool add_request(const Connection *connection, Error *err)
{
    const Invocation *invocation = &connection->invocation;
    Heap *heap = invocation->heap;
    Value request = field_object(heap, connection->body, "materialize");
    const char *path = flag_value(invocation, FLAG_CANDIDATE);
    AUTO_BUF Buf source = {.budget = heap->budget};
    field_set_text(heap, connection->body, "mission", flag_value(invocation, FLAG_TARGET_MISSION));
    field_set_text(heap, request, "component_id", flag_value(invocation, FLAG_COMPONENT));
    if (!path)
        return true;
    if (!file_read(path, CANDIDATE_MAX_BYTES, &source, err) ||
        !manifest_check_text(buf_str(&source), path, err))
        return false;
    map_set_c(heap, request, "source", value_string(heap, buf_str(&source)));
    map_set_c(heap, request, "accept_widened_effect",
              value_bool(flag_is_on(invocation, FLAG_ACCEPT_WIDENED)));
    return true;
}

static Value descriptor_of(const Invocation *invocation, Value hashes)
{
    Heap *heap = invocation->heap;
    const char *mission = flag_value(invocation, FLAG_TARGET_MISSION);
    Value descriptor = value_map(heap, 6);
    Value target = field_object(heap, descriptor, "target");
    field_set_text(heap, target, "environment", mission ? "mission" : "workflow");
    field_set_text(heap, target, "mission", mission);
    field_set_text(heap, descriptor, "component_id", flag_value(invocation, FLAG_COMPONENT));
    field_copy(heap, descriptor, hashes, "base_source_hash");
    field_copy(heap, descriptor, hashes, "source_hash");
    field_set_text(heap, descriptor, "path", CANDIDATE);
    if (flag_is_on(invocation, FLAG_ACCEPT_WIDENED))
        map_set_c(heap, field_object(heap, descriptor, "provenance"), "accept_widened_effect",
                  value_bool(true));
    return descriptor;
}

static bool publish(const char *path, Str source, Value descriptor, Error *err)
{
    if (mkdir(path, 0700) < 0)
        return error_from_errno(err, "make the folder %s", path);
    AUTO_CLOSE int folder = open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (private_file_write(folder, CANDIDATE, source, err) &&
        private_file_write_json(folder, "descriptor.json", descriptor, err))
        return true;
    unlinkat(folder, CANDIDATE, 0);
    rmdir(path);
    return false;
}

static bool write_files(const Connection *connection, Value result, Error *err)
{
    const Invocation *invocation = &connection->invocation;
    if (flag_value(invocation, FLAG_SOURCE_OUT))
        return private_file_write(AT_FDCWD, flag_value(invocation, FLAG_SOURCE_OUT),
                                  field_text(result, "source"), err);
    return publish(flag_value(invocation, FLAG_CANDIDATE_OUT),
                   field_text(field(connection->body, "materialize"), "source"),
                   descriptor_of(invocation, result), err);
}

ExitStatus ptc_materialize(const Invocation *invocation)
{
    check_usage(invocation);
    AUTO_CONNECTION Connection connection;
    Error err;
    Value reply = connection_open(&connection, invocation, PTC_INSPECT, invocation->operands[0], &err) &&
                          add_request(&connection, &err)
                      ? connection_send(&connection, value_null())
                      : service_failure(invocation->heap, &err);
    if (!program_succeeded(reply))
        connection_show_failure(&connection, reply, "", STR(""));
    else if (!write_files(&connection, field(reply, "result"), &err))
        terminal_say("%s", err.message);
    else
        return STATUS_OK;
    return STATUS_FAILED;
}
