/*
 * Starting the three programs through their own main functions, which fuzz.mk renames. This takes the place
 * of messages/child.c and confine/, and of the monotonic clock.
 */
#include "tests/fuzz/service/stage.h"

#include "broker/store/sqlite/files.h"
#include "confine/confine.h"
#include "gateway/run.h"
#include "lib/sqlite_open.h"
#include "messages/child.h"
#include "tests/fuzz/common/fuzz.h"

#include <curl/curl.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/time.h>

int gateway_main(int argc, char **argv), broker_main(int argc, char **argv),
    store_main(int argc, char **argv);

Stage stage;
static Role starting;
static const char *first_settings;
static int64_t monotonic_ms = 1000000;
static sqlite3 *database, *pristine;
static Channel *supervisors[ROLE_COUNT];

/* libevent calls this one too. */
int clock_gettime(clockid_t clock, struct timespec *now) /* NOLINT: libc's names for these are reserved. */
{
    struct timeval time = timeval_of_ms(monotonic_ms);
    if (clock == CLOCK_REALTIME)
        gettimeofday(&time, NULL);
    TIMEVAL_TO_TIMESPEC(&time, now);
    return 0;
}

CURLMcode __wrap_curl_multi_add_handle(CURLM *multi, CURL *easy)
{
    (void)multi, (void)easy;
    fuzz_fail("that nothing is dialled", __FILE__, __LINE__);
}

struct event_base *__real_event_base_new(void);
struct event_base *__wrap_event_base_new(void)
{
    return stage.loop;
}

int __wrap_event_base_dispatch(struct event_base *loop)
{
    (void)loop;
    return 0;
}

sqlite3 *__wrap_sqlite_open_here(const char *name, const char *first_sql)
{
    (void)name, (void)first_sql;
    REQUIRE(sqlite3_open(":memory:", &database) == SQLITE_OK);
    return database;
}

const char *const confine_network_folders[] = {NULL};

void confine_enter(const Confinement *confinement)
{
    (void)confinement;
}

unsigned child_begin(int argc, char **argv, Buf *settings)
{
    (void)argc, (void)argv;
    buf_add_c(settings, first_settings);
    return 0;
}

static void on_supervisor_closed(void *owner, bool misbehaved)
{
    (void)owner, (void)misbehaved;
    fuzz_fail("that the supervisor's socket stays open", __FILE__, __LINE__);
}

Channel *child_serve(struct event_base *loop, const Handler *handlers, void *owner)
{
    static Peer peers[ROLE_COUNT];
    peers[starting] = (Peer){handlers, on_supervisor_closed};
    if (starting == ROLE_GATEWAY)
        stage.gateway = owner;
    if (starting == ROLE_BROKER)
        stage.broker = owner;
    int fd = line_open(&stage.supervised[starting], supervisor_handlers);
    return supervisors[starting] = channel_open(loop, fd, &peers[starting], owner);
}

bool child_on_ping(void *owner, Message *message)
{
    (void)owner, (void)message;
    return true;
}

void stage_settle(void)
{
    event_base_loop(stage.loop, EVLOOP_NONBLOCK);
}

void stage_pass_time(int64_t ms)
{
    monotonic_ms += ms;
}

static void hand_socket(Role to, Role peer, int fd)
{
    REQUIRE(channel_send(stage.supervised[to].channel,
                         &(Message){.type = MSG_LINK, .head.number = peer, .fds = {fd}}));
    close(fd);
}

void stage_link(Role a, Role b)
{
    int pair[2];
    if (b == ROLE_ZYGOTE) {
        channel_close(&stage.supervised[b].channel);
        hand_socket(a, b, line_open(&stage.supervised[b], zygote_handlers));
        return;
    }
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
    hand_socket(a, b, pair[0]);
    hand_socket(b, a, pair[1]);
}

void stage_reload(const char *settings)
{
    for (Role role = ROLE_GATEWAY; role <= ROLE_BROKER; role++)
        channel_send(stage.supervised[role].channel,
                     &(Message){.type = MSG_SETTINGS, .body = str_from(settings)});
}

static void stop_waiting(Lane *lane)
{
    while (!TAILQ_EMPTY(&lane->queue))
        run_stop(TAILQ_FIRST(&lane->queue));
}

void stage_stop_waiting_runs(void)
{
    for (Account *account = stage.gateway->accounts; account->tenant; account++) {
        stop_waiting(&account->lanes[0]);
        stop_waiting(&account->checks);
    }
    stage_settle();
}

static void copy_database(sqlite3 *to, sqlite3 *from)
{
    sqlite3_backup *backup = must(sqlite3_backup_init(to, "main", from, "main"));
    REQUIRE(sqlite3_backup_step(backup, -1) == SQLITE_DONE && sqlite3_backup_finish(backup) == SQLITE_OK);
}

void stage_save_store(void)
{
    stage_settle();
    REQUIRE(sqlite3_open(":memory:", &pristine) == SQLITE_OK);
    copy_database(pristine, database);
}

void stage_reset_store(void)
{
    static int64_t changes;
    if (changes != sqlite3_total_changes64(database))
        copy_database(database, pristine);
    changes = sqlite3_total_changes64(database);
}

/* The store makes a lock file where it starts. */
static void start_store(void)
{
    char folder[] = "/tmp/ainl-fuzz-XXXXXX";
    AUTO_CLOSE int home = open(".", O_PATH | O_CLOEXEC);
    REQUIRE(mkdtemp(folder) && chdir(folder) == 0);
    starting = ROLE_STORE;
    store_main(0, NULL);
    REQUIRE(unlink(PRESENCE_FILE) == 0 && fchdir(home) == 0 && rmdir(folder) == 0);
}

void stage_start(const char *settings)
{
    first_settings = settings;
    stage.loop = must(__real_event_base_new());
    start_store();
    starting = ROLE_BROKER;
    broker_main(0, NULL);
    starting = ROLE_GATEWAY;
    gateway_main(0, NULL);
    stage_link(ROLE_GATEWAY, ROLE_BROKER);
    stage_link(ROLE_GATEWAY, ROLE_STORE);
    stage_link(ROLE_BROKER, ROLE_STORE);
    stage_settle();
}
