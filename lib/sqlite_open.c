/* The settings that both of our uses of SQLite share. */
#include "lib/sqlite_open.h"

#include "lib/error.h"

#include <limits.h>
#include <stdio.h>

/* Our uid may have no right to walk the path to our working folder, so SQLite must not make the name
 * absolute. */
static int keep_relative(sqlite3_vfs *vfs, const char *name, int size, char *out)
{
    (void)vfs;
    return snprintf(out, (size_t)size, "%s", name) < size ? SQLITE_OK : SQLITE_CANTOPEN;
}

int sqlite_open_relative(const char *name, sqlite3 **handle)
{
    static sqlite3_vfs vfs;
    if (!vfs.zName) {
        vfs = *sqlite3_vfs_find("unix");
        vfs.zName = "relative";
        vfs.xFullPathname = keep_relative;
        sqlite3_vfs_register(&vfs, false);
    }
    char path[PATH_MAX]; /* Prefixed, so that no name is read as a URI or as ":memory:". */
    snprintf(path, sizeof path, "./%s", name);
    int result = sqlite3_open_v2(path, handle,
                                 SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, vfs.zName);
    return result == SQLITE_OK ? sqlite3_busy_timeout(*handle, LOCK_WAIT_MS) : result;
}

/* Two processes that start together race to set the journal mode, and SQLite does not wait for that lock. */
int sqlite_set_up(sqlite3 *handle, const char *pragmas)
{
    int result = SQLITE_BUSY;
    for (int waited_ms = 0; waited_ms < LOCK_WAIT_MS; waited_ms += sqlite3_sleep(5))
        if ((result = sqlite3_exec(handle, pragmas, NULL, NULL, NULL)) != SQLITE_BUSY)
            break;
    return result;
}

sqlite3 *sqlite_open_here(const char *name, const char *first_sql)
{
    sqlite3 *handle = NULL;
    if (sqlite_open_relative(name, &handle) || sqlite_set_up(handle, first_sql) ||
        sqlite_set_up(handle,
                      "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA temp_store = MEMORY"))
        fatal("cannot open %s: %s", name, sqlite3_errmsg(handle));
    return handle;
}
