/*
 * Preloaded into the program, to make chosen calls go wrong.
 *
 * FAULTS is a list of rules, each "CALL:FIRST:LAST:ACTION". It hits the calls of that name from the
 * FIRST to the LAST, counted from 1; "any" counts every call that changes the file system. A
 * positive ACTION is an errno, a negative one a signal to raise, and 0 damages a write.
 * FAULT_LOG names a file that gets a line for each call, with a "!" if a rule hit it.
 * FAULT_ONE_FOLDER_ID gives every folder the same inode number, as some network disks do.
 * FAULT_ROTATIONAL names a file to read in place of the kernel's word on whether a disk spins.
 */
#undef _FORTIFY_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#define NEXT(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

enum {
    MAX_RULES = 8,
    PASS = -1,
    DAMAGE = 0
};

static struct rule {
    const char *call;
    long first, last, action;
    atomic_long seen;
} rules[MAX_RULES];

static int log_fd = -1;

__attribute__((constructor)) static void read_rules(void)
{
    static char text[512];
    const char *given = getenv("FAULTS"), *log = getenv("FAULT_LOG");
    snprintf(text, sizeof text, "%s", given ? given : "");
    char *rest = text;
    for (struct rule *rule = rules; rule < rules + MAX_RULES && strchr(rest, ':'); rule++) {
        rule->call = strsep(&rest, ":");
        rule->first = strtol(rest, &rest, 10);
        rule->last = strtol(rest + 1, &rest, 10);
        rule->action = strtol(rest + 1, &rest, 10);
        rest += *rest == ',';
    }
    if (log)
        log_fd = NEXT(open)(log, O_WRONLY | O_CREAT | O_APPEND, 0600);
}

/* Gives PASS, DAMAGE or an errno. */
static int decide(const char *call)
{
    bool changes = !strstr("read thread prefetch", call);
    const struct rule *hit = NULL;
    for (struct rule *rule = rules; rule < rules + MAX_RULES && rule->call; rule++) {
        if (strcmp(rule->call, call) != 0 && !(changes && strcmp(rule->call, "any") == 0))
            continue;
        long number = ++rule->seen;
        if (number >= rule->first && number <= rule->last && (!hit || rule->action < 0))
            hit = rule;
    }

    char line[32];
    if (log_fd >= 0)
        syscall(SYS_write, log_fd, line,
                snprintf(line, sizeof line, "%s%s\n", call, hit ? "!" : ""));
    if (hit && hit->action < 0)
        raise((int)-hit->action);
    return hit && hit->action >= 0 ? (int)hit->action : PASS;
}

static bool fails(const char *call)
{
    int verdict = decide(call);
    if (verdict > 0)
        errno = verdict;
    return verdict > 0;
}

static bool is_kind(int fd, mode_t kind)
{
    struct stat file;
    return fstat(fd, &file) == 0 && (file.st_mode & S_IFMT) == kind;
}

/* The C library's headers give these functions' parameters reserved names. */
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

/* NOLINTBEGIN(bugprone-macro-parentheses): the lists bring their own. */
#define WRAP(type, name, call, parameters, arguments)                                              \
    type name parameters                                                                           \
    {                                                                                              \
        const char *named = (call);                                                                \
        return named && fails(named) ? -1 : NEXT(name) arguments;                                  \
    }

/* NOLINTEND(bugprone-macro-parentheses) */

WRAP(ssize_t, pread, "read", (int fd, void *to, size_t size, off_t at), (fd, to, size, at))
WRAP(int, posix_fadvise, "prefetch", (int fd, off_t at, off_t size, int advice),
     (fd, at, size, advice))
WRAP(int, fsync, is_kind(fd, S_IFDIR) ? "sync-folder" : "sync", (int fd), (fd))
WRAP(int, fchmod, "chmod", (int fd, mode_t mode), (fd, mode))
WRAP(int, fchown, "chown", (int fd, uid_t owner, gid_t group), (fd, owner, group))
WRAP(int, futimens, "time", (int fd, const struct timespec times[2]), (fd, times))
WRAP(int, fsetxattr, "xattr", (int fd, const char *name, const void *value, size_t size, int flags),
     (fd, name, value, size, flags))
WRAP(int, mkdir, "mkdir", (const char *path, mode_t mode), (path, mode))
WRAP(int, unlink, "unlink", (const char *path), (path))
WRAP(int, link, "link", (const char *from, const char *to), (from, to))
WRAP(int, linkat, "link", (int a, const char *from, int b, const char *to, int flags),
     (a, from, b, to, flags))
WRAP(int, rename, "rename", (const char *from, const char *to), (from, to))
WRAP(int, renameat2, "rename-new", (int a, const char *from, int b, const char *to, unsigned flags),
     (a, from, b, to, flags))

ssize_t pwrite(int fd, const void *data, size_t size, off_t at)
{
    int verdict = decide("write");
    if (verdict > 0) {
        errno = verdict;
        return -1;
    }
    ssize_t count = NEXT(pwrite)(fd, data, size, at);
    if (verdict == DAMAGE && count > 0)
        NEXT(pwrite)(fd, &(char){(char)~((const char *)data)[count - 1]}, 1, at + count - 1);
    return count;
}

int close(int fd)
{
    bool written = is_kind(fd, S_IFREG) && (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY;
    int result = NEXT(close)(fd);
    return written && fails("close") ? -1 : result;
}

int open(const char *path, int flags, ...)
{
    const char *call = (flags & O_TMPFILE) == O_TMPFILE ? "tmpfile"
                       : flags & O_CREAT                ? "create"
                                                        : NULL;
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = call ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    const char *stand_in = getenv("FAULT_ROTATIONAL");
    if (stand_in && strstr(path, "/queue/rotational"))
        path = stand_in;
    return call && fails(call) ? -1 : NEXT(open)(path, flags, mode);
}

static int with_folder_id(int result, struct stat *found)
{
    if (result == 0 && S_ISDIR(found->st_mode) && getenv("FAULT_ONE_FOLDER_ID"))
        found->st_ino = 1;
    return result;
}

int stat(const char *path, struct stat *found)
{
    return with_folder_id(fstatat(AT_FDCWD, path, found, 0), found);
}

int lstat(const char *path, struct stat *found)
{
    return with_folder_id(fstatat(AT_FDCWD, path, found, AT_SYMLINK_NOFOLLOW), found);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                   void *user)
{
    return fails("thread") ? errno : NEXT(pthread_create)(thread, attributes, run, user);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
