/* Works through any number of clips, which a callback supplies one by one. */
#ifndef CUFLAC_API_SERIES_H
#define CUFLAC_API_SERIES_H

#include "api/group.h"

/*
 * Returns once every clip that was taken has been handed back. The status is that of the call, and
 * not of any clip. It clears the model's cancellation.
 */
cuflac_status cf_series_run(const struct model *model, cuflac_clip_callback callback, void *user);

#endif
