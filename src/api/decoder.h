/* What is behind a cuflac_decoder. */
#ifndef CUFLAC_API_DECODER_H
#define CUFLAC_API_DECODER_H

#include "api/origin.h"
#include "flac/read/file.h"

#include <stdatomic.h>

/* Each is the public setting of the same name. */
struct decoder_settings {
    int64_t read_ahead, through_errors, chained_streams;
    struct decoder_figures {
        int64_t channels, bits_per_sample, sample_rate, total_samples, channel_mask;
        int64_t position, next_good_sample;
    } figures;
};

struct cuflac_decoder {
    cuflac_context *context;
    struct decoder_settings settings;
    bool is_in_call; /* one that may make callbacks */
    atomic_bool cancelled;
    const cuflac_decoder *model; /* whose `cancelled` counts: its own, or its series' handle */
    struct stream *stream;       /* of the pipeline, from the first read on, for every file */

    /* Of the stream that was opened last. */
    struct pcm_format format;
    struct flac_metadata metadata;
    char md5[33];

    /* While it is open. */
    struct origin origin;
    struct source source;
    struct flac_file file;

    /* These are large, so they come last and only their first bytes are ever cleared. */
    struct error error;
    struct error failure; /* of a read or a seek, until a seek succeeds */
};

/* CUFLAC_ERROR_STATE after a fork or within a callback, and CUFLAC_ERROR_ARGUMENT for null. */
cuflac_status cf_decoder_check(cuflac_decoder *decoder);

/* The same, and CUFLAC_ERROR_STATE also if no stream is open. */
cuflac_status cf_decoder_check_open(cuflac_decoder *decoder);

/* Closes the input. Its figures stay, and so does the metadata that has been read. */
void cf_decoder_close(cuflac_decoder *decoder);

/* Reads the pictures that have not been asked for yet, so that they outlast the input. */
cuflac_status cf_decoder_fetch_pictures(cuflac_decoder *decoder);

/*
 * Call this just after opening. It seeks to sample `first`, or to the end if that comes sooner, and
 * starts to decode `count` samples without waiting. A count of 0 means all that are left. If `pcm`
 * has an address, the GPU puts the samples there, and cf_decoder_place waits for those that it can
 * do. The rest have to be read. The type of `pcm` is checked as for a read.
 */
cuflac_status cf_decoder_start(cuflac_decoder *decoder, uint64_t first, uint64_t count,
                               const struct gpu_pcm *pcm);
cuflac_status cf_decoder_place(cuflac_decoder *decoder, size_t *samples);

#endif
