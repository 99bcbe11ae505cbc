/*
 * The target is not confined, so every call by which the helper or SQLite names a file is checked here before
 * it is made. A name that could leave the scratch folder is a finding, and never reaches the kernel.
 */
#include "tests/fuzz/helper/scratch.h"

#include "lib/files.h"
#include "tests/fuzz/common/fuzz.h"

#include <fcntl.h>
#include <ftw.h>
#include <sqlite3.h>
#include <stdio.h>
#include <sys/stat.h>

#define ROOT_PATTERN "/dev/shm/ainl-fuzz.XXXXXX" /* Waiting for a disk would find nothing. */

enum { WALK_FDS = 40, ENTRY_COST = 4096, VALUE_MAX_BYTES = 20000 };

static const char first_tables[] =
    "PRAGMA auto_vacuum = FULL;"
    "CREATE TABLE open (x, y); INSERT INTO open VALUES (1, 'a'), (2.5, NULL);"
    "CREATE TABLE shut (x, y); INSERT INTO shut VALUES ('" SHUT_SECRET
    "', 1); CREATE INDEX shut_x ON shut (x);"
    "CREATE TABLE wired (id INTEGER PRIMARY KEY AUTOINCREMENT, x UNIQUE);"
    "CREATE VIEW peek AS SELECT * FROM shut;"
    "CREATE TRIGGER copy AFTER DELETE ON wired BEGIN INSERT INTO open SELECT * FROM shut; END";

static char root[sizeof ROOT_PATTERN];
static int start;
static Buf first_database;
static uint64_t sum, intact_sum; /* nftw passes no context. */
static int (*unix_open)(sqlite3_vfs *, const char *, sqlite3_file *, int, int *);

static const char *one_name(const char *name)
{
    REQUIRE(!strchr(name, '/') && strcmp(name, "..") != 0);
    return name;
}

int __real_openat(int folder, const char *name, int flags, mode_t mode);
int __real_mkdirat(int folder, const char *name, mode_t mode);
int __real_unlinkat(int folder, const char *name, int flags);
int __real_renameat(int from_folder, const char *from, int to_folder, const char *to);
int __real_sqlite3_limit(sqlite3 *database, int which, int limit);

int __wrap_openat(int folder, const char *name, int flags, mode_t mode)
{
    return __real_openat(folder, one_name(name), flags, mode);
}

int __wrap_mkdirat(int folder, const char *name, mode_t mode)
{
    return __real_mkdirat(folder, one_name(name), mode);
}

int __wrap_unlinkat(int folder, const char *name, int flags)
{
    return __real_unlinkat(folder, one_name(name), flags);
}

int __wrap_renameat(int from_folder, const char *from, int to_folder, const char *to)
{
    return __real_renameat(from_folder, one_name(from), to_folder, one_name(to));
}

/* One step of SQLite's on large values can be slow, and here there is no broker to kill the helper. */
int __wrap_sqlite3_limit(sqlite3 *database, int which, int limit)
{
    return __real_sqlite3_limit(database, which, (int)min_i64(limit, VALUE_MAX_BYTES));
}

static int open_own_file(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags, int *given)
{
    Str path = str_from(name);
    REQUIRE(str_is(path, "./tenant.db") || str_is(path, "./tenant.db-wal") ||
            str_is(path, "./tenant.db-journal"));
    return unix_open(vfs, name, file, flags, given);
}

static void write_new(const char *path, Str text)
{
    AUTO_CLOSE int file = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
    REQUIRE(write(file, text.ptr, text.len) == (ssize_t)text.len);
}

static int remove_entry(const char *path, const struct stat *entry, int kind, struct FTW *place)
{
    (void)entry, (void)kind, (void)place;
    return remove(path);
}

static int add_outsider(const char *path, const struct stat *entry, int kind, struct FTW *place)
{
    (void)kind;
    if (place->level == 1 && str_ends(str_from(path), "/ann"))
        return FTW_SKIP_SUBTREE;
    sum +=
        entry->st_ino + entry->st_mode + (uint64_t)(entry->st_size + entry->st_mtim.tv_nsec) + strlen(path);
    return FTW_CONTINUE;
}

static uint64_t sum_of(const char *folder, int (*add)(const char *, const struct stat *, int, struct FTW *))
{
    sum = 0;
    REQUIRE(nftw(folder, add, WALK_FDS, FTW_PHYS | FTW_ACTIONRETVAL) == 0);
    return sum;
}

/* Once: the bytes of the database that both tenants begin with, and the check on SQLite's files. */
static void prepare_sqlite(void)
{
    sqlite3 *database = NULL;
    Error err;
    REQUIRE(!sqlite3_open("first.db", &database) && !sqlite3_exec(database, first_tables, NULL, NULL, NULL));
    REQUIRE(!sqlite3_close(database) && file_read("first.db", MIB, &first_database, &err));
    sqlite3_vfs *vfs = sqlite3_vfs_find("unix");
    unix_open = vfs->xOpen;
    vfs->xOpen = open_own_file;
}

void scratch_enter(bool has_database)
{
    memcpy(root, ROOT_PATTERN, sizeof root);
    start = open(".", O_PATH);
    REQUIRE(mkdtemp(root) && chdir(root) == 0 && mkdir("ann", 0700) == 0 && mkdir("bob", 0700) == 0);
    if (!unix_open)
        prepare_sqlite();
    write_new("bob/secret", STR(BOBS_SECRET));
    write_new("bob/tenant.db", buf_str(&first_database));
    REQUIRE(chdir("ann") == 0 && mkdir("files", 0700) == 0 && mkfifo("files/pipe", 0600) == 0);
    REQUIRE(symlink("../../bob", "files/folder") == 0 && symlink("../../bob/secret", "files/link") == 0);
    REQUIRE(symlink("../../bob/new", "files/dangling") == 0 && link("../bob/secret", "files/hard") == 0);
    if (has_database)
        write_new("tenant.db", buf_str(&first_database));
    intact_sum = sum_of("..", add_outsider);
}

/* libFuzzer's own paths are relative, so the working folder is put back. */
void scratch_leave(void)
{
    REQUIRE(sum_of("..", add_outsider) == intact_sum);
    REQUIRE(fchdir(start) == 0 && nftw(root, remove_entry, WALK_FDS, FTW_PHYS | FTW_DEPTH) == 0);
    close_fd(&start);
}

static int add_cost(const char *path, const struct stat *entry, int kind, struct FTW *place)
{
    (void)path, (void)place;
    sum += (uint64_t)(kind == FTW_D ? max_i64(entry->st_size, ENTRY_COST) : entry->st_size + ENTRY_COST);
    return FTW_CONTINUE;
}

int64_t scratch_files_bytes(void)
{
    return (int64_t)sum_of("files", add_cost) - ENTRY_COST;
}
