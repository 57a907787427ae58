/* The first of a job's audio, which is read before its stream starts if a block size depends on it.
 */
#ifndef CUFLAC_BATCH_JOB_OPENING_H
#define CUFLAC_BATCH_JOB_OPENING_H

#include "api/encoder.h"
#include "batch/job/job.h"

struct opening {
    uint8_t *pcm;
    size_t samples, taken;
    bool is_all;          /* the input has ended, or failed */
    cuflac_status status; /* and how */
};

/*
 * Sets the stream's block size, where the encoder leaves that to the audio. The opening starts as
 * zeros, and its PCM is the caller's to free. An input that fails does so in cf_read_on.
 */
cuflac_status cf_fit_to_opening(struct job *job, struct stream_description *stream,
                                struct opening *opening);

/* cf_job_read, as if the opening had not been read. */
cuflac_status cf_read_on(struct job *job, struct opening *opening, uint8_t *pcm, size_t capacity,
                         size_t *samples);

#endif
