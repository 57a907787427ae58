/* The names in one folder, among which a cover or a cue sheet's FILE is looked for. */
#ifndef CUFLAC_BATCH_PLAN_LISTING_H
#define CUFLAC_BATCH_PLAN_LISTING_H

#include "base/names.h"
#include "os/path.h"

struct listed {
    char *name;
    enum name_kind kind;
    uint64_t hash, stem_hash; /* both ignore letter case */
};

/* All zero is an empty one. */
struct listing {
    char folder[MAX_PATH_SIZE]; /* empty, or ends with a slash */
    struct listed *items;
    size_t count;
    int failure; /* of reading it, or the album's folder for a cover */
    bool out_of_memory;
};

/* Lists the folder that `path` is in, in place of what was there. One that fails is empty. */
void cf_listing_read(struct listing *listing, const char *path);
void cf_listing_clear(struct listing *listing);

/* The picture called cover, folder or front. In a disc's folder with none, it is the album's. */
bool cf_listing_find_cover(struct listing *listing, char path[MAX_PATH_SIZE]);

/*
 * The file that a cue sheet in this folder means by `name`, which is never outside the folder's
 * tree. CUFLAC_ERROR_SYSTEM if there is none, and CUFLAC_ERROR_INPUT if several fit, or if a
 * folder on the way cannot be listed.
 */
cuflac_status cf_listing_find_audio(const struct listing *listing, const char *name,
                                    char path[MAX_PATH_SIZE], struct error *error);

#endif
