/* Decodes frames with libFLAC, and compares them with the PCM that they were made from. */
#ifndef CUFLAC_CODEC_FRAME_VERIFY_H
#define CUFLAC_CODEC_FRAME_VERIFY_H

#include "base/error.h"
#include "codec/decode/frames.h"

/* Consecutive frames, and what they must decode to. */
struct verify_job {
    struct stream_layout layout;
    const uint8_t *data;
    size_t size;
    uint8_t *pcm;
    uint32_t samples;
    uint64_t first_sample;
    bool makes_pcm; /* the PCM is not known, and is to be what the frames decode to */
};

/* Where frames first differ from their PCM. */
struct mismatch {
    uint32_t frame; /* counted from the job's first */
    char detail[200];
};

/* One thread's decoder. */
struct verifier;

/* Null if memory is short. */
struct verifier *cf_verifier_new(void);
void cf_verifier_free(struct verifier *verifier);

/* CUFLAC_ERROR_VERIFY or CUFLAC_ERROR_MEMORY. After either, the verifier can only be freed. */
cuflac_status cf_verify(struct verifier *verifier, const struct verify_job *job,
                        struct mismatch *mismatch);

#endif
