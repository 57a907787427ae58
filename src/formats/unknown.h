/*
 * Inputs that no format's reader takes. Both calls look at the bytes from the source's position on.
 */
#ifndef CUFLAC_FORMATS_UNKNOWN_H
#define CUFLAC_FORMATS_UNKNOWN_H

#include "formats/reader.h"

/* The cause says whether the input could be raw PCM. */
cuflac_status cf_refuse_unknown(struct input *input);

/* Refuses a cue sheet that is about to be read as raw PCM. */
cuflac_status cf_check_not_sheet(struct input *input);

#endif
