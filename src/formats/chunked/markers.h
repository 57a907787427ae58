/* Reads the markers of WAV, AIFF and CAF as chapters. Each function takes the body of one chunk. */
#ifndef CUFLAC_FORMATS_CHUNKED_MARKERS_H
#define CUFLAC_FORMATS_CHUNKED_MARKERS_H

#include "formats/chunked/file.h"

cuflac_status cf_read_wave_markers(struct chunked_file *file, struct view body);
cuflac_status cf_read_aiff_markers(struct chunked_file *file, struct view body);
cuflac_status cf_read_caf_markers(struct chunked_file *file, struct view body);
cuflac_status cf_read_caf_strings(struct chunked_file *file, struct view body);

/* Takes one chunk within WAV's "adtl" list. */
cuflac_status cf_read_wave_label(struct chunked_file *file, const char *id, struct view body);

#endif
