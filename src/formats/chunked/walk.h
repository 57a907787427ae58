/* Goes through the chunks before and after the audio, and acts on each. */
#ifndef CUFLAC_FORMATS_CHUNKED_WALK_H
#define CUFLAC_FORMATS_CHUNKED_WALK_H

#include "formats/chunked/chunk.h"

/* Reads the ID3v2 tags that some programs put before a file of any format. */
cuflac_status cf_walk_prefix(struct input *input);

/* Fills in the header, whose dialect is set, and stops where the audio starts. */
cuflac_status cf_walk_header(struct input *input);

/* From the end of the audio chunk's body to the end of the input. Refuses what may be audio. */
cuflac_status cf_walk_trailer(struct input *input, uint64_t audio_end);

/* The chunk rule for an ID3v2 tag in a chunk. */
cuflac_status cf_walk_read_id3(struct input *input, const struct chunk *chunk, struct view body);

#endif
