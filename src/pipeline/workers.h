/* The CPU's threads. */
#ifndef CUFLAC_PIPELINE_WORKERS_H
#define CUFLAC_PIPELINE_WORKERS_H

#include "pipeline/state.h"

/* Threads are started as tasks come, so that a short job starts few. */
cuflac_status cf_workers_add(struct pipeline *pipeline, struct error *error);

/* Does one task, without the lock meanwhile. False if there is none. */
bool cf_work_once(struct pipeline *pipeline, struct coder *coder);

#endif
