/* Random identifiers. libuuid is not used because it opens files, which a confined process cannot. */
#include "lib/uuid.h"

#include "lib/error.h"

#include <sys/syscall.h>

/* From 2.41, glibc's getrandom keeps state in the process, for which it makes calls that we forbid. */
void random_fill(void *bytes, size_t len)
{
    if (syscall(SYS_getrandom, bytes, len, 0) != (ssize_t)len)
        fatal("cannot get random bytes");
}

Uuid uuid_new(void)
{
    Uuid uuid = {"xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx"};
    uint8_t random[sizeof uuid.text];
    random_fill(random, sizeof random);
    for (size_t i = 0; i < sizeof uuid.text; i++) {
        if (uuid.text[i] == 'x')
            uuid.text[i] = "0123456789abcdef"[random[i] % 16];
        else if (uuid.text[i] == 'y')
            uuid.text[i] = "89ab"[random[i] % 4];
    }
    return uuid;
}
