/* Goes through the chunks before and after the audio, and acts on each. */
#ifndef CUFLAC_FORMATS_CHUNKED_WALK_H
#define CUFLAC_FORMATS_CHUNKED_WALK_H

#include "formats/chunked/chunk.h"

/* Reads the header of a file whose dialect is set, and stops where the audio starts. */
cuflac_status cf_walk_header(struct chunked_file *file);

/* From the end of the audio chunk's body to the end of the input. Refuses what may be audio. */
cuflac_status cf_walk_trailer(struct chunked_file *file, uint64_t audio_end);

/* Rules that dialects share: for ID3v2, a Core Audio channel layout, and IFF's NAME and its kin. */
cuflac_status cf_walk_read_id3(struct chunked_file *file, struct view body);
cuflac_status cf_walk_read_layout(struct chunked_file *file, struct view body);
cuflac_status cf_walk_read_text(struct chunked_file *file, struct view body);

#endif
