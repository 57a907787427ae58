/* What follows the audio. */
#ifndef CUFLAC_FORMATS_CHUNKED_TRAILER_H
#define CUFLAC_FORMATS_CHUNKED_TRAILER_H

#include "formats/chunked/file.h"

/* Notes how the audio starts, to compare any data behind it with. Call it before reading audio. */
cuflac_status cf_trailer_note_start(struct chunked_file *file);

/* Reads from the end of the audio chunk to the end of the input. Refuses data that may be audio. */
cuflac_status cf_trailer_read(struct chunked_file *file, uint64_t audio_end);

#endif
