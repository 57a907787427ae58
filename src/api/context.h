/* What an encoder or a decoder needs from its context. Each call is safe from any thread. */
#ifndef CUFLAC_API_CONTEXT_H
#define CUFLAC_API_CONTEXT_H

#include "pipeline/pipeline.h"

/* Keeps the context alive until a matching cuflac_context_free. In place of null, makes one. */
cuflac_status cf_context_adopt(cuflac_context **context);

/*
 * Whether the context started in a process that this one was forked from. Its threads are gone, and
 * may have held its locks, so nothing of its pipeline may be touched, even to free it.
 */
bool cf_context_is_forked(const cuflac_context *context);

/* CUFLAC_ERROR_STATE if it is. */
cuflac_status cf_context_check_fork(const cuflac_context *context, struct error *error);

/*
 * Makes the pipeline if this is the first call to succeed, which fixes the context's settings. A
 * GPU that is required may still be starting.
 */
cuflac_status cf_context_pipeline(cuflac_context *context, struct pipeline **pipeline,
                                  struct error *error);

/* What its pipeline was made with, or would be. */
struct pipeline_options cf_context_options(cuflac_context *context);

#endif
