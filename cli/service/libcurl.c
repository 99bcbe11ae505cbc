/* Loading libcurl, by the name and from the places that the dynamic linker would use. */
#include "cli/service/libcurl.h"

#include "lib/error.h"

#include <dlfcn.h>

static void *loaded(void *result)
{
    if (!result)
        fatal("cannot load libcurl: %s", dlerror());
    return result;
}

#define RESOLVE(name) .name = loaded(dlsym(library, "curl_" #name)),

const Libcurl *libcurl(void)
{
    static void *library;
    static Libcurl functions;
    if (!library) {
        library = loaded(dlopen("libcurl.so.4", RTLD_NOW));
        functions = (Libcurl){LIBCURL_FUNCTIONS(RESOLVE)};
        CURLcode result = functions.global_init(CURL_GLOBAL_ALL);
        if (result != CURLE_OK)
            fatal("cannot start libcurl: %s", functions.easy_strerror(result));
    }
    return &functions;
}
