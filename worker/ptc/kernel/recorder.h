/* Sending the items of a run's record to the broker, in batches. */
#pragma once

#include "worker/ptc/session.h"

/* False if the tenant has no such collection, or once sending has failed. */
bool recorder_keeps(const Session *session, Collection collection);

/* Does nothing unless the collection is kept. */
void recorder_add(Session *session, Collection collection, Value id, Value item);

void recorder_flush(Session *session);

/* Sends the rest, and appends the reply's members that say whether the record is complete. */
void recorder_close(Session *session, const char *outcome, Buf *reply);
