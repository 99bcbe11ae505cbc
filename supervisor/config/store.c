/* The store's settings. Runs in the supervisor. No message here quotes the URL, which may hold a password. */
#include "supervisor/config/store.h"

#include "lib/files.h"
#include "supervisor/config/files.h"

char *config_state_dir(const char *named)
{
    const char *from_systemd = config_variable("STATE_DIRECTORY");
    if (!named && from_systemd && strchr(from_systemd, ':'))
        fatal("the unit has more than one StateDirectory=, so name the store's with --state-dir");
    named = named ? named : from_systemd;
    if (named || geteuid() == 0)
        return config_absolute_path(named ? named : "/var/lib/ainl-supervisor");
    char *usual = user_state_path("ainl-supervisor");
    if (!usual)
        fatal("HOME is not set, so name a folder with --state-dir");
    return usual;
}

static bool holds_password(const char *url)
{
    const char *authority = strstr(url, "://") + strlen("://");
    size_t user_bytes = strcspn(authority, "@/");
    return (authority[user_bytes] == '@' && memchr(authority, ':', user_bytes)) || strstr(url, "password=");
}

void config_shared_store(Config *config, const char *url, const char *password_file)
{
    if (!str_starts(str_from(url), "postgresql://") && !str_starts(str_from(url), "postgres://"))
        fatal("--store takes a postgresql:// URL; for SQLite, leave it out and use --state-dir");
    if (holds_password(url))
        fatal("--store: every user can read a command line, so give the password with --store-password-file");
    json_object *store = document_set(config->settings, "store", document_new());
    document_set_text(store, "store_url", str_from(url));
    AUTO_BUF Buf contents = password_file ? config_file_bytes(password_file, NULL) : (Buf){0};
    Str password =
        password_file ? str_trim(str_without_bom(buf_str(&contents))) : str_from(getenv("PGPASSWORD"));
    if (password.len)
        document_set_text(store, "store_password", password);
    config->has_shared_store = true;
}
