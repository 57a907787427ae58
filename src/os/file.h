/*
 * Files by handle, and what a path names. Here and in the rest of src/os, a function that returns
 * an int returns 0, or the errno value of its failure. One that errno has no name for is negative.
 */
#ifndef CUFLAC_OS_FILE_H
#define CUFLAC_OS_FILE_H

#include "base/error.h"

#include <errno.h>
#include <stdbool.h>
#include <time.h>

/* The system's number for an open file. */
typedef int file_handle;

enum {
    NO_FILE = -1,
    STANDARD_INPUT = 0,
    STANDARD_OUTPUT = 1,
    STANDARD_ERROR = 2,
    MAX_FAILURE_TEXT = 256
};

enum file_kind {
    FILE_MISSING,
    FILE_REGULAR,
    FILE_FOLDER,
    FILE_LINK, /* a symbolic one */
    FILE_PIPE, /* or a socket */
    FILE_DEVICE
};

/* Equal ids are one file. Unequal ids prove nothing: some disks give each spelling its own. */
struct file_id {
    uint64_t disk, number;
};

struct file_info {
    enum file_kind kind;
    struct file_id id;
    uint64_t size;
    uint64_t names;                    /* how many hard links it has */
    struct timespec read, written;     /* a program can set these two */
    struct timespec changed;           /* also moves with the file's attributes and names */
    uint32_t permissions, user, group; /* in the system's own form */
};

static inline bool same_id(struct file_id a, struct file_id b)
{
    return a.disk == b.disk && a.number == b.number;
}

static inline bool same_time(struct timespec a, struct timespec b)
{
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

static inline bool is_later(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

/* Whether the kind, size and time are the same, so that the file seems not to have been written. */
static inline bool same_version(const struct file_info *a, const struct file_info *b)
{
    return a->kind == b->kind && a->size == b->size && same_time(a->written, b->written);
}

/* Writes the system's words for a failure, and returns them. */
const char *cf_failure_text(int failure, char room[MAX_FAILURE_TEXT]);

/*
 * Turns the result of one of these functions into a status. A failure's message is the formatted
 * text and then the system's. ECANCELED is CUFLAC_ERROR_CANCELLED.
 */
cuflac_status cf_check(struct error *error, int failure, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* After a failure the kind is FILE_MISSING. cf_link_info does not follow a symbolic link. */
int cf_file_info(file_handle file, struct file_info *info);
int cf_path_info(const char *path, struct file_info *info);
int cf_link_info(const char *path, struct file_info *info);

/* Opens a file, a pipe or a device to read it, and never waits. NO_FILE after a failure. */
int cf_file_open(const char *path, file_handle *file);

/* Makes a file with no name among the temporary ones, to write and read back. */
int cf_file_open_scratch(file_handle *file);

/* NO_FILE is allowed. */
int cf_file_close(file_handle file);

/* These are for regular files. A read is short only at the end, and a write never. */
int cf_file_read_at(file_handle file, uint64_t offset, void *to, size_t size, size_t *count);
int cf_file_write_at(file_handle file, uint64_t offset, const void *data, size_t size);
int cf_file_position(file_handle file, uint64_t *position);
int cf_file_seek(file_handle file, uint64_t position);
int cf_file_truncate(file_handle file, uint64_t size);

/* Whether every write goes to the end, wherever it was aimed. */
bool cf_file_appends(file_handle file);

bool cf_file_is_terminal(file_handle file);

/* Collects the write errors that a network disk reports only on closing. The file stays open. */
int cf_file_check_writes(file_handle file);

/* Returns once the content would survive a power cut. */
int cf_file_sync(file_handle file);

/* Has a stretch read into the system's cache, and returns when it is there. */
void cf_file_prefetch(file_handle file, uint64_t start, uint64_t end);

/* How many files this process may have open at once. */
uint64_t cf_open_file_limit(void);

/* Whether any program has the file open for writing. False where the system cannot tell. */
bool cf_file_has_writer(file_handle file);

/* Whether a disk has to seek. False if unknown. */
bool cf_disk_spins(uint64_t disk);

#endif
