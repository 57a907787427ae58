/* Paths, in plain POSIX. */
#include "os/path.h"

#include "base/hash.h"

#include <limits.h>
#include <locale.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <wchar.h>
#include <wctype.h>

_Static_assert(MAX_PATH_SIZE >= PATH_MAX, "realpath needs this much room");

int cf_path_resolve(const char *path, char resolved[MAX_PATH_SIZE])
{
    return realpath(path, resolved) ? 0 : errno;
}

/* Goes from a resolved folder into one of its entries, which need not exist. */
static int descend(char folder[MAX_PATH_SIZE], const char *name)
{
    char next[MAX_PATH_SIZE];
    const char *slash = strcmp(folder, "/") == 0 ? "" : "/";
    if (snprintf(next, sizeof next, "%s%s%s", folder, slash, name) >= MAX_PATH_SIZE)
        return ENAMETOOLONG;
    if (realpath(next, folder))
        return 0;

    int dots = strcmp(name, ".") == 0 ? 1 : strcmp(name, "..") == 0 ? 2 : 0;
    for (char *last; dots > 0 && (last = strrchr(next, '/')); dots--)
        last[last == next] = '\0';
    strcpy(folder, next);
    return 0;
}

int cf_path_resolve_folder(const char *path, char folder[MAX_PATH_SIZE])
{
    char given[MAX_PATH_SIZE], found[MAX_PATH_SIZE], *rest;
    int failure = cf_path_beside(path, ".", given);
    if (!failure && !realpath(given, found)) {
        failure = cf_path_resolve(*given == '/' ? "/" : ".", found);
        for (char *name = strtok_r(given, "/", &rest); name && !failure;
             name = strtok_r(NULL, "/", &rest))
            failure = descend(found, name);
    }
    if (failure)
        return failure;
    int length = snprintf(folder, MAX_PATH_SIZE, "%s%s", found, found[1] ? "/" : "");
    return length < MAX_PATH_SIZE ? 0 : ENAMETOOLONG;
}

int cf_link_target(const char *path, char target[MAX_PATH_SIZE])
{
    char text[MAX_PATH_SIZE];
    ssize_t length = readlink(path, text, sizeof text - 1);
    if (length < 0)
        return errno;
    text[length] = '\0';
    return cf_path_beside(*text == '/' ? "" : path, text, target);
}

/* Disks take names as UTF-8, whatever the program's own locale is. Loaded once, if it is needed. */
static locale_t unicode;

static void load_unicode(void)
{
    unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
}

/* Takes one character, or one byte if that starts none. */
static uint32_t next_in_upper_case(const char **text)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    unsigned char first = (unsigned char)*(*text)++;
    if (first < 0x80 || pthread_once(&once, load_unicode) != 0 || !unicode)
        return first >= 'a' && first <= 'z' ? first - 'a' + 'A' : first;

    wchar_t wide;
    locale_t before = uselocale(unicode);
    size_t length = mbrtowc(&wide, *text - 1, strnlen(*text - 1, 4), &(mbstate_t){0});
    uselocale(before);
    if (length > 4)
        return first;
    *text += length - 1;
    return towupper_l((wint_t)wide, unicode);
}

uint64_t cf_hash_ignoring_case(uint64_t hash, const char *text)
{
    while (*text) {
        uint32_t character = next_in_upper_case(&text);
        hash = hash_bytes(hash, &character, sizeof character);
    }
    return hash;
}

int cf_path_delete(const char *path)
{
    return unlink(path) != 0 ? errno : 0;
}
