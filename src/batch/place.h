/*
 * Tells whether two paths lead to one file, which need not exist yet. Neither names nor ids can
 * tell alone: a folder that is mounted twice has two names, and some disks give each spelling of a
 * name its own id. So a place is described in both ways, and a match in either counts.
 */
#ifndef CUFLAC_BATCH_PLACE_H
#define CUFLAC_BATCH_PLACE_H

#include "base/hash.h"
#include "os/path.h"

/* Two hashes. If only the second matches, it depends on the disk. */
struct address {
    uint64_t exact, ignoring_case;
};

struct place {
    struct address by_name; /* the resolved path */
    struct address by_id;   /* the file, or else the nearest folder and the way from there */
};

/* Saves resolving one folder again and again. All zero at first. It borrows the last path. */
struct folder_cache {
    const char *path;
    struct place place;
};

/* `file` is what has the name now. Only if that is a regular file is a symbolic link followed. */
struct place cf_place_of(const char *path, const struct file_info *file, bool is_link,
                         struct folder_cache *cache);

/* A hash of the absolute path, in which only the folder is resolved. */
uint64_t cf_path_key(const char *path, struct folder_cache *cache);

/* Asks the disk that `path` is on, or will be on. */
bool cf_place_ignores_case(const char *path);

/* Whether they differ at most in how they spell their folder. */
bool cf_is_one_path(const char *a, const char *b);

/* For two files that exist. */
bool cf_is_one_file(const char *a, const struct file_info *a_file, const char *b,
                    const struct file_info *b_file);

/* Asks the disks, which also tells if a pool or a network share shows one folder in two places. */
bool cf_is_one_name(const char *a, const char *b);

static inline uint64_t hash_id(uint64_t hash, struct file_id id)
{
    return hash_bytes(hash, &id, sizeof id);
}

/* Never 0. Equal for the same version of a file, whatever its name and id. */
uint64_t cf_stamp(const struct file_info *file);

#endif
