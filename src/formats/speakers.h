/* Which speaker each channel feeds: WAV's channel masks and Core Audio's layouts. */
#ifndef CUFLAC_FORMATS_SPEAKERS_H
#define CUFLAC_FORMATS_SPEAKERS_H

#include "base/view.h"
#include "formats/storage.h"

#define CHANNEL_MASK_TAG "WAVEFORMATEXTENSIBLE_CHANNEL_MASK"

/* The mask that FLAC implies for 1 to 8 channels. */
uint32_t cf_speakers_default_mask(uint32_t channels);

/* FFmpeg stores channels in WAV's order, even under some layouts that state another order. */
enum layout_writer {
    WRITER_TRUTHFUL,
    WRITER_FFMPEG, /* a version that is known to do so */
    WRITER_UNKNOWN /* perhaps such a version */
};

/* The version of FFmpeg's libavformat, as one number. */
#define LIBAVFORMAT(major, minor) (1000 * (major) + (minor))

/* The version in a text such as "Lavf59.27.100", or 0 if the text names another program. */
uint32_t cf_libavformat_version(const char *encoder);

/* The speakers of a Core Audio layout in stored order, as its channel labels. */
struct speakers {
    uint32_t count; /* 0 where the file names none */
    uint32_t labels[MAX_CHANNELS];
    bool is_misused; /* the layout is one under which FFmpeg has stored WAV's order */
    enum layout_writer writer;
};

/* Reads the body of CAF's "chan" or AIFF's "CHAN". False if it is malformed or unknown. */
bool cf_speakers_parse(struct view layout, struct speakers *speakers);

/* The same for MP4's "chnl", behind its version. */
bool cf_speakers_parse_iso(struct view layout, struct speakers *speakers);

/*
 * Sets the speakers from each channel's bit in a WAV mask, or names none if the first is negative.
 * With `back_is_surround`, the back pair means Core Audio's surround pair, which may be at the
 * side.
 */
void cf_speakers_from_bits(const int *bits, uint32_t count, bool back_is_surround,
                           struct speakers *speakers);

/* Sets the storage's order, and gives the mask: 0 if a channel has no speaker that WAV can name. */
uint32_t cf_speakers_arrange(const struct speakers *speakers, struct storage *storage);

/* Whether FFmpeg stores another order than this layout states. Also gives the mask that it means.
 */
bool cf_speakers_are_disputed(const struct speakers *speakers, uint32_t *ffmpeg_mask);

#endif
