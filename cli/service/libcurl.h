/*
 * libcurl, loaded when it is first used. It brings some thirty libraries, whose loading would take a quarter
 * of a run on a private supervisor, where none of them is needed.
 */
#pragma once

#include <curl/curl.h>

/* clang-format off */
#define LIBCURL_FUNCTIONS(EACH) \
    EACH(easy_cleanup) EACH(easy_getinfo) EACH(easy_init) EACH(easy_perform) EACH(easy_setopt) \
    EACH(easy_strerror) EACH(free) EACH(global_init) EACH(slist_append) EACH(slist_free_all) EACH(url) \
    EACH(url_cleanup) EACH(url_get) EACH(url_set)
/* clang-format on */

#define LIBCURL_MEMBER(name) __typeof__(curl_##name) *(name);

typedef struct {
    LIBCURL_FUNCTIONS(LIBCURL_MEMBER)
} Libcurl;

/* Fatal if it is not installed. */
const Libcurl *libcurl(void);
