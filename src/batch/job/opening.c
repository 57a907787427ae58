/* Reads a job's opening, tries block sizes on it, and gives it back. */
#include "batch/job/opening.h"

#include "codec/search/cpu.h"
#include "pipeline/options.h"

#include <stdlib.h>

enum {
    OPENING_BYTES = 2 << 20 /* 12 seconds of a CD, which is past most lead-ins */
};

cuflac_status cf_fit_to_opening(struct job *job, struct stream_description *stream,
                                struct opening *opening)
{
    struct encoding_options options;
    TRY(cf_encoder_stream_options(job->runner->encoder, stream, &options, job->error));
    if (!options.shape.params.takes_any_size)
        return CUFLAC_OK;

    opening->pcm = malloc(OPENING_BYTES);
    if (!opening->pcm)
        return FAIL_MEMORY(job->error);
    size_t stride = pcm_stride(&stream->format), room = OPENING_BYTES / stride;
    while (!opening->is_all && opening->samples < room) {
        size_t samples = 0;
        opening->status = cf_job_read(job, opening->pcm + opening->samples * stride,
                                      room - opening->samples, &samples);
        opening->is_all = opening->status != CUFLAC_OK || samples == 0;
        opening->samples += opening->is_all ? 0 : samples;
    }
    stream->block_size = cf_best_block_size(cf_dsp(cf_cpu_instruction_set()), &options.shape.params,
                                            opening->pcm, (uint32_t)opening->samples);
    return stream->block_size ? CUFLAC_OK : FAIL_MEMORY(job->error);
}

cuflac_status cf_read_on(struct job *job, struct opening *opening, uint8_t *pcm, size_t capacity,
                         size_t *samples)
{
    *samples = (size_t)min_u64(opening->samples - opening->taken, capacity);
    if (*samples == 0)
        return opening->is_all ? opening->status : cf_job_read(job, pcm, capacity, samples);
    size_t stride = pcm_stride(&job->input.info->format);
    memcpy(pcm, opening->pcm + opening->taken * stride, *samples * stride);
    opening->taken += *samples;
    return CUFLAC_OK;
}
