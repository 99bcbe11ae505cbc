/* The settings that both of our uses of SQLite share. */
#include "lib/sqlite_open.h"

#include "lib/error.h"

#include <stdio.h>

enum { BUSY_WAIT_MS = 10000 };

/* Our uid may have no right to walk the path to our working folder, so SQLite must not make the name
 * absolute. */
static int keep_relative(sqlite3_vfs *vfs, const char *name, int size, char *out)
{
    (void)vfs;
    return snprintf(out, (size_t)size, "./%s", name) < size ? SQLITE_OK : SQLITE_CANTOPEN;
}

sqlite3 *sqlite_open_here(const char *name, const char *first_sql)
{
    static sqlite3_vfs vfs;
    vfs = *sqlite3_vfs_find("unix");
    vfs.zName = "relative";
    vfs.xFullPathname = keep_relative;
    sqlite3_vfs_register(&vfs, false);

    sqlite3 *handle = NULL;
    int result = sqlite3_open_v2(name, &handle,
                                 SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, vfs.zName);
    if (result == SQLITE_OK && sqlite3_busy_timeout(handle, BUSY_WAIT_MS) == SQLITE_OK)
        result = sqlite3_exec(handle, first_sql, NULL, NULL, NULL);
    /* Two processes that start together race to set the journal mode, and SQLite does not wait for that lock.
     */
    for (int waited_ms = 0; result == SQLITE_OK || (result == SQLITE_BUSY && waited_ms < BUSY_WAIT_MS);
         waited_ms += sqlite3_sleep(5)) {
        result = sqlite3_exec(
            handle, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA temp_store = MEMORY", NULL,
            NULL, NULL);
        if (result == SQLITE_OK)
            return handle;
    }
    fatal("cannot open %s: %s", name, sqlite3_errmsg(handle));
}
