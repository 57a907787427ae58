/* The ways in which a job's audio moves. Each sets the error in the job's result if it fails. */
#ifndef CUFLAC_BATCH_JOB_TRANSFER_H
#define CUFLAC_BATCH_JOB_TRANSFER_H

#include "batch/job/job.h"

enum {
    TRANSFER_BYTES = 1 << 16 /* of PCM at a time, where the encoder does not give the buffer */
};

/* cf_input_file_read, which also feeds the progress and the loudness. */
cuflac_status cf_job_read(struct job *job, uint8_t *pcm, size_t capacity, size_t *samples);

/* From the source to the open output. */
cuflac_status cf_encode(struct job *job);
cuflac_status cf_decode(struct job *job);

/* Reads the source to its end, so that all its checks run. */
cuflac_status cf_test(struct job *job);

/* What a file is decoded to. `output` may be null, and so may `foreign`, the kept chunks' kind. */
enum container cf_decode_container(const struct file_settings *settings, const char *output,
                                   const enum container *foreign);
const char *cf_container_extension(enum container container);

/* Whether the job decodes to raw PCM. */
bool cf_decodes_to_raw(const struct job *job);

/*
 * Checks that the output in `fd` has the source's format, length and samples: all of them, or only
 * the last few. CUFLAC_ERROR_VERIFY if it does not, or is damaged. The source must be at its start.
 */
cuflac_status cf_compare(struct job *job, int fd, bool all);

#endif
