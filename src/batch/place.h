/*
 * Tells whether two paths lead to one file, which need not exist yet. Neither names nor ids can
 * tell alone: a folder that is mounted twice has two names, and some disks give each spelling of a
 * name its own id. So a place is described in both ways, and a match in either counts.
 */
#ifndef CUFLAC_BATCH_PLACE_H
#define CUFLAC_BATCH_PLACE_H

#include "base/hash.h"
#include "os/path.h"

/* Two hashes. If only the second matches, the places are one on a disk that ignores case. */
struct address {
    uint64_t exact, ignoring_case;
};

struct place {
    struct address by_name; /* the resolved path */
    struct address by_id;   /* the file, or else the nearest folder and the way from there */
};

/* Remembers the last folder that was resolved. It starts as zeros, and borrows the last path. */
struct folder_cache {
    const char *path;
    struct place place;
};

/* `file` is what the path leads to now. A symbolic link is followed only to a regular file. */
struct place cf_place_of(const char *path, const struct file_info *file, bool is_link,
                         struct folder_cache *cache);

/* A hash of the absolute path, in which only the folder is resolved. */
uint64_t cf_path_key(const char *path, struct folder_cache *cache);

/* Whether the disk that `path` is on, or will be on, ignores letter case in names. */
bool cf_place_ignores_case(const char *path);

/* Whether two paths differ at most in how they spell their folder. */
bool cf_is_one_path(const char *a, const char *b);

/* Whether two files that exist are one. */
bool cf_is_one_file(const char *a, const struct file_info *a_file, const char *b,
                    const struct file_info *b_file);

/*
 * Whether two paths are one name in one folder. It tries this out on the disks, so it also finds a
 * folder that a pool or a network share shows in two places.
 */
bool cf_is_one_name(const char *a, const char *b);

static inline uint64_t hash_id(uint64_t hash, struct file_id id)
{
    return hash_bytes(hash, &id, sizeof id);
}

/* A file's "version" is a hash of its kind, size and time. It is never 0. */
uint64_t cf_hash_version(const struct file_info *file);

#endif
