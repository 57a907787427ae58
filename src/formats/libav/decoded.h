/* The audio of every codec but FLAC: turns the module's frames into PCM, and checks them. */
#ifndef CUFLAC_FORMATS_LIBAV_DECODED_H
#define CUFLAC_FORMATS_LIBAV_DECODED_H

#include "formats/libav/packets.h"

struct decoded {
    struct libav_file *file;
    struct packets *packets;
    struct libav_frame first; /* all others must have its format */
    struct storage storage;
    struct md5 md5;
    uint64_t samples;   /* that the decoder has given, which may be more than the file's audio */
    double time_offset; /* of the last packet's time from that of its first sample, or NaN */

    uint8_t *buffer;
    size_t capacity;
    struct view unread; /* of the buffer */
};

/* Decodes the first frame, since only that tells the true format, and sets the input's format. */
cuflac_status cf_decoded_open(struct decoded *decoded, struct packets *packets);

/* As cf_input_read, but the checks of the whole file are left to the caller. */
cuflac_status cf_decoded_read(struct decoded *decoded, uint8_t *pcm, size_t capacity,
                              size_t *samples);
cuflac_status cf_decoded_check_md5(struct decoded *decoded);

void cf_decoded_close(struct decoded *decoded);

#endif
