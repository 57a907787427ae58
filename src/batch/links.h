/* The symbolic links that deleting an input would leave dangling. */
#ifndef CUFLAC_BATCH_LINKS_H
#define CUFLAC_BATCH_LINKS_H

#include "base/hash_set.h"
#include "batch/batch.h"

/* Finds the files that symbolic links lead to, for the links among the inputs and beside them. */
cuflac_status cf_find_link_targets(cuflac_batch *batch, struct hash_set *targets);

#endif
