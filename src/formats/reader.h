/* The interface of a format's reader, and the checks that the readers share. */
#ifndef CUFLAC_FORMATS_READER_H
#define CUFLAC_FORMATS_READER_H

#include "base/source.h"
#include "formats/info.h"
#include "formats/speakers.h"
#include "formats/tags/tags.h"

struct input {
    struct input_options options;
    struct input_info info; /* for the format to fill in */
    struct source source;
    struct tags tags;
    struct error error; /* where the format reports */

    /* Only for input.c. */
    const struct format *format;
    void *state;
    cuflac_status failure; /* an input that has failed stays so */
    bool ended;
};

/*
 * `state` is the format's own: `state_size` bytes, which are zero before `open`. The functions may
 * use cf_source_peek freely, since input.c reports a deferred failure after each call.
 */
struct format {
    /* Returns the format's name if an input with this start is of that format, and else null. */
    const char *(*probe)(struct view start);
    size_t state_size;

    /* Starts at the source's position, behind any ID3 tags. */
    cuflac_status (*open)(void *state, struct input *input);

    /* As cf_input_read, for a capacity of at least one. Not called again after the end. */
    cuflac_status (*read)(void *state, uint8_t *pcm, size_t capacity, size_t *samples);

    /* As cf_input_seek, with `passed` at zero. May be null. */
    cuflac_status (*seek)(void *state, uint64_t samples, uint64_t *passed);

    /* Also called after a failed `open`. May be null. */
    void (*close)(void *state);
};

/* If the source has failed, that is the true cause, and its message stays. */
#define REFUSE_BECAUSE(input, cause, ...)                                                          \
    ((input)->source.deferred != CUFLAC_OK                                                         \
         ? (input)->source.deferred                                                                \
         : FAIL_BECAUSE(&(input)->error, CUFLAC_ERROR_INPUT, cause, __VA_ARGS__))
#define REFUSE(input, ...) REFUSE_BECAUSE(input, CUFLAC_CAUSE_OTHER, __VA_ARGS__)

/* For an undamaged file that FLAC cannot hold, or that cuflac cannot read exactly. */
#define UNSUPPORTED(input, ...) REFUSE_BECAUSE(input, CUFLAC_CAUSE_UNSUPPORTED, __VA_ARGS__)

/* The bytes that the probes judge, from the source's position on. */
struct view cf_peek_start(struct source *source);

/* Refuses an input that no reader takes. The cause says whether it could be raw PCM. */
cuflac_status cf_refuse_unknown(struct input *input);

/* Refuses a cue sheet that is about to be read as raw PCM. */
cuflac_status cf_check_not_sheet(struct input *input);

cuflac_status cf_refuse_dsd(struct input *input);
cuflac_status cf_refuse_coding(struct input *input, const char *name);

/* The same for one of Apple's four-letter codes. */
cuflac_status cf_refuse_named_coding(struct input *input, const uint8_t code[4]);

/* Checks a format and its storage against FLAC's limits. Sets the depth of floats. */
cuflac_status cf_check_format(struct input *input, struct pcm_format *format,
                              const struct storage *storage);

/* Rounds a rate to whole hertz, with a warning if that changes it. */
cuflac_status cf_round_rate(struct input *input, double rate, uint32_t *whole);

/* cf_storage_unpack in the input's format, and a refusal if it fails. */
cuflac_status cf_unpack(struct input *input, const struct storage *storage, uint8_t *data,
                        size_t samples);

/* Moves the tags that have been read into the input's blocks. input.c does so after `open` too. */
cuflac_status cf_publish_tags(struct input *input);

/* For a channel layout that is damaged or not known, and so is ignored. */
void cf_warn_of_unknown_layout(struct input *input);

/* Sets the channel mask, once the format is set, and keeps an unusual one in a tag. */
cuflac_status cf_set_channel_mask(struct input *input, uint32_t mask);

/*
 * Sets the channel mask and the storage's order from the speakers. If they do not name each
 * channel, it keeps the order and uses `mask`.
 */
cuflac_status cf_arrange_channels(struct input *input, const struct speakers *speakers,
                                  uint32_t mask, bool keeps_foreign, struct storage *storage);

#endif
