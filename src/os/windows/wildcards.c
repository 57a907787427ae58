/*
 * Expands * and ? as a POSIX shell does, but in any letter case. Windows' own matching also goes by
 * the short names of MS-DOS, so that *.aif would take in a.aiff.
 */
#include "os/folder.h"

#include "base/text.h"
#include "os/windows/win32.h"

#include <stdio.h>

struct expansion {
    bool (*visit)(void *user, const char *path);
    void *user;
    size_t count;
    bool failed;
};

/* One part of the argument, between two separators. */
struct part {
    struct expansion *expansion;
    wchar_t pattern[MAX_PATH];
    const char *rest; /* from the separator behind it */
};

static bool in_upper_case(const char *text, size_t length, wchar_t wide[MAX_PATH])
{
    int count = cf_win_upper_case(text, length, wide, MAX_PATH - 1);
    wide[count] = '\0';
    return count > 0;
}

/* Only the last star ever has to take more, which bounds the time by the product of the lengths. */
static bool matches(const wchar_t *pattern, const wchar_t *name)
{
    const wchar_t *after_star = NULL, *taken = NULL;
    while (*name) {
        if (*pattern == '*') {
            after_star = ++pattern;
            taken = name;
        } else if (*pattern == '?' || *pattern == *name) {
            name += *pattern++ == '?' && IS_HIGH_SURROGATE(name[0]) && name[1] ? 2 : 1;
        } else if (after_star) {
            pattern = after_star;
            name = ++taken;
        } else {
            return false;
        }
    }
    return pattern[wcsspn(pattern, L"*")] == '\0';
}

static void expand(struct expansion *expansion, const char *path);

static bool try_entry(void *user, const char *path, enum file_kind kind)
{
    const struct part *part = user;
    const char *name = path_name(path);
    wchar_t wide[MAX_PATH];
    char joined[MAX_PATH_SIZE + MAX_PATH];
    if ((*name != '.' || *part->pattern == '.') && (!*part->rest || kind != FILE_REGULAR) &&
        !strpbrk(name, "*?") && in_upper_case(name, strlen(name), wide) &&
        matches(part->pattern, wide)) {
        snprintf(joined, sizeof joined, "%s%s", path, part->rest);
        expand(part->expansion, joined);
    }
    return !part->expansion->failed;
}

static const char *first_wildcard(const char *path)
{
    return strpbrk(path + (strncmp(path, "\\\\?\\", 4) == 0 ? 4 : 0), "*?");
}

static void expand(struct expansion *expansion, const char *path)
{
    const char *wildcard = first_wildcard(path);
    struct file_info found;
    if (wildcard) {
        char folder[MAX_PATH_SIZE];
        snprintf(folder, sizeof folder, "%.*s", (int)(wildcard - path), path);
        size_t start = (size_t)(path_name(folder) - folder);
        folder[start] = '\0';
        struct part part = {expansion, .rest = wildcard + strcspn(wildcard, SEPARATORS)};
        if (in_upper_case(path + start, (size_t)(part.rest - path) - start, part.pattern))
            cf_folder_list(folder, try_entry, &part);
    } else if (cf_link_info(path, &found) != ENOENT) {
        const char *lasting = cf_text_copy(path, strlen(path));
        expansion->failed = !lasting || !expansion->visit(expansion->user, lasting);
        expansion->count++;
    }
}

bool cf_expand_argument(const char *argument, bool (*visit)(void *user, const char *path),
                        void *user)
{
    struct expansion expansion = {.visit = visit, .user = user};
    if (first_wildcard(argument))
        expand(&expansion, argument);
    return expansion.count > 0 ? !expansion.failed : visit(user, argument);
}
