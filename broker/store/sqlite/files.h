/* What is in a SQLite store's folder. */
#pragma once

#define DATABASE_FILE "store.db"
#define PRESENCE_FILE "store.lock" /* Every store that uses the folder holds a read lock on it. */
