/* Lists of JSON entries that survive the run's being cut short. Runs in the worker. */
#include "worker/ainl/run/journal.h"

Journal journal_new(const char *name, size_t room, Budget *budget)
{
    return (Journal){.name = name, .text.budget = budget, .room = room};
}

Buf *journal_begin(Journal *journal)
{
    journal->truncated = journal->name && journal->room == 0;
    return journal_is_open(journal) ? &journal->text : NULL;
}

void journal_charge(Journal *journal, size_t bytes)
{
    journal->room -= min_size(bytes, journal->room);
}

void journal_commit(Journal *journal)
{
    size_t added = journal->text.len - journal->committed;
    journal->committed = journal->text.len;
    journal->text.budget->used_bytes += added;
    journal_charge(journal, added);
}

void journal_emit(Buf *out, Journal *journal)
{
    if (!journal->name)
        return;
    if (journal->truncated)
        buf_printf(out, ",\"%s_truncated\":true", journal->name);
    emit_list(out, journal->name);
    buf_add_bytes(out, journal->text.ptr, journal->committed);
    emit_list_end(out);
    buf_free(&journal->text);
    journal->name = NULL;
}
