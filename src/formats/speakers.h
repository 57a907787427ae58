/* Which speaker each channel feeds: WAV's channel masks and Core Audio's layouts. */
#ifndef CUFLAC_FORMATS_SPEAKERS_H
#define CUFLAC_FORMATS_SPEAKERS_H

#include "base/view.h"
#include "formats/storage.h"

#define CHANNEL_MASK_TAG "WAVEFORMATEXTENSIBLE_CHANNEL_MASK"

/* The mask that FLAC implies for 1 to 8 channels. */
uint32_t cf_speakers_default_mask(uint32_t channels);

/* The speakers of a Core Audio layout in stored order, as its channel labels. */
struct speakers {
    uint32_t count; /* 0 where the file names none */
    uint32_t labels[MAX_CHANNELS];
    bool is_from_ffmpeg; /* whose 7.1 is in the order of WAV, whatever layout it names */
};

/* Reads the body of CAF's "chan" or AIFF's "CHAN". False if it is malformed or unknown. */
bool cf_speakers_parse(struct view layout, struct speakers *speakers);

/*
 * From each channel's bit in a WAV mask. With `back_is_surround`, the back pair is Core Audio's
 * surround, which may be at the side. Names none if the first is negative.
 */
void cf_speakers_from_bits(const int *bits, uint32_t count, bool back_is_surround,
                           struct speakers *speakers);

/* Sets the storage's order, and gives the mask: 0 if a channel has no speaker that WAV can name. */
uint32_t cf_speakers_arrange(const struct speakers *speakers, struct storage *storage);

#endif
