/* Ends the program without waiting for a GPU that the job did not need. */
#ifndef CUFLAC_CLI_ENDING_H
#define CUFLAC_CLI_ENDING_H

#include "cuflac.h"

/*
 * Freeing a context waits for its GPU to finish starting. That takes many seconds if the driver has
 * to compile the kernels, and it cannot be interrupted. So if the context is not freed at once,
 * this ends the process with `status`. All outputs must be complete before the call.
 */
void free_context_or_exit(cuflac_context *context, int status);

#endif
