/* A set of files, by identity. */
#include "batch/claims.h"

#include <search.h>
#include <stdlib.h>

int cf_compare_identities(const void *left, const void *right)
{
    const struct identity *a = left, *b = right;
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    return (a->inode > b->inode) - (a->inode < b->inode);
}

cuflac_status cf_claim(struct claims *claims, const struct stat *file, bool *first,
                       struct error *error)
{
    struct identity *identity = malloc(sizeof *identity);
    if (!identity)
        return FAIL_MEMORY(error);
    *identity = identity_of(file);

    cf_mutex_lock(&claims->lock);
    struct identity **node = tsearch(identity, &claims->tree, cf_compare_identities);
    *first = node && *node == identity;
    cf_mutex_unlock(&claims->lock);

    if (!*first)
        free(identity);
    return node ? CUFLAC_OK : FAIL_MEMORY(error);
}

void cf_claims_clear(struct claims *claims)
{
    tdestroy(claims->tree, free);
    claims->tree = NULL;
}
