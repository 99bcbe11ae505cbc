/*
 * A JSON list that grows as a run goes: its trace, trajectory or recording. The run can be cut short inside
 * any allocation, so an entry counts only once it is committed, and the room to copy it into the reply is
 * set aside.
 */
#pragma once

#include "worker/ainl/emit/members.h"

typedef struct {
    const char *name; /* Its key in the reply. NULL if it was not asked for. */
    Buf text;
    size_t committed;
    size_t room; /* Bytes that may still be written. */
    bool truncated;
} Journal;

Journal journal_new(const char *name, size_t room, Budget *budget);

/* It is wanted, and not full. */
static inline bool journal_is_open(const Journal *journal)
{
    return journal->name && journal->room;
}

/* Where to write the next entry, or NULL if the journal is not open. */
Buf *journal_begin(Journal *journal);
void journal_commit(Journal *journal);

/* Counts bytes that were written and taken back. */
void journal_charge(Journal *journal, size_t bytes);

/* Moves the committed entries into a reply. */
void journal_emit(Buf *out, Journal *journal);
