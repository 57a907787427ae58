/* The CPU as a back end. It offers every stage, and its verdict on a span is final. */
#ifndef CUFLAC_PIPELINE_CPU_BACKEND_H
#define CUFLAC_PIPELINE_CPU_BACKEND_H

#include "codec/decode/decoder.h"
#include "codec/frame/frame.h"
#include "codec/search/cpu.h"
#include "pipeline/backend.h"

/*
 * Each thread has one of these as the back end's state. It is ready for use once the first two
 * fields are set, and allocates the rest when it first needs them.
 */
struct coder {
    const struct dsp *dsp;
    const atomic_bool *abandon; /* ends a search early */
    struct cpu_search *search;
    struct framer *framer;
    struct decoder *decoder;
    struct verifier *verifier;
};

/*
 * A run sets no message, and only returns a status. CUFLAC_ERROR_DEVICE means that what an
 * earlier stage left is wrong, and CUFLAC_ERROR_INPUT that frames to be decoded are not sound.
 */
extern const struct backend cf_cpu_backend;

/* The same for one span. */
cuflac_status cf_coder_run(struct coder *coder, uint32_t stages, struct span *span);

/* Prepares a filled span for STAGE_CHECK. It costs little while the span is in the cache. */
void cf_sum_input(const struct dsp *dsp, struct span *span);

/* Prepares a span that has both its PCM and its frames for a device's STAGE_LIBFLAC. */
void cf_sum_span(const struct dsp *dsp, struct span *span);

/* Whether a device has found the frames sound, and held the same frames and PCM as the host. */
bool cf_device_confirms(const struct span *span);

/* Gets all the memory that encoding such spans can need. Overwrites the span. */
cuflac_status cf_coder_warm_up(struct coder *coder, struct span *span);

void cf_coder_release(struct coder *coder);

#endif
