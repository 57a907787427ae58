/* The symbolic links that deleting an input would leave dangling. */
#ifndef CUFLAC_BATCH_LINKS_H
#define CUFLAC_BATCH_LINKS_H

#include "batch/batch.h"
#include "os/file_set.h"

/* Finds the files that symbolic links lead to, for the links among the inputs and beside them. */
cuflac_status cf_find_link_targets(cuflac_batch *batch, struct file_set *targets);

#endif
