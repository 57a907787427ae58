/*
 * The files that a batch has written or is replacing. Two names can lead to one file in ways that
 * no look at the names shows, as where a file system ignores case. The claims then keep one result
 * from replacing another.
 */
#ifndef CUFLAC_BATCH_CLAIMS_H
#define CUFLAC_BATCH_CLAIMS_H

#include "base/error.h"
#include "os/thread.h"

#include <stdbool.h>
#include <sys/stat.h>

struct claims {
    struct mutex lock;
    void *tree;
};

struct identity {
    dev_t device;
    ino_t inode;
};

static inline struct identity identity_of(const struct stat *file)
{
    return (struct identity){file->st_dev, file->st_ino};
}

/* Orders two struct identity, for qsort and its kin. */
int cf_compare_identities(const void *left, const void *right);

/* From any thread. `first` says whether nobody had claimed the file. */
cuflac_status cf_claim(struct claims *claims, const struct stat *file, bool *first,
                       struct error *error);

void cf_claims_clear(struct claims *claims);

#endif
