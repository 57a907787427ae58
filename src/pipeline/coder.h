/* A coder takes spans from PCM to verified frames, on one thread. */
#ifndef CUFLAC_PIPELINE_CODER_H
#define CUFLAC_PIPELINE_CODER_H

#include "codec/frame/frame.h"
#include "codec/search/cpu.h"
#include "pipeline/span.h"

/* With only `dsp` set it is ready for use. It gets its memory as it finds the need. */
struct coder {
    const struct dsp *dsp;
    struct cpu_search *search;
    struct framer *framer;
    struct verifier *verifier;
};

void cf_coder_release(struct coder *coder);

/* The stages. CUFLAC_ERROR_DEVICE from packing means that the plans make no sense. */
cuflac_status cf_coder_search(struct coder *coder, const struct search_params *params,
                              struct span *span, const atomic_bool *abandon);
cuflac_status cf_coder_pack(struct coder *coder, const struct search_params *params,
                            struct span *span);
cuflac_status cf_coder_verify(struct coder *coder, const struct search_params *params,
                              struct span *span);

/* Searches the span unless the GPU has, packs it, and verifies it if the options say so. */
cuflac_status cf_coder_run(struct coder *coder, const struct stream_options *options,
                           struct span *span, const atomic_bool *abandon);

/* Gets all the memory that such spans can need. Overwrites the span. */
cuflac_status cf_coder_warm_up(struct coder *coder, const struct stream_options *options,
                               struct span *span);

#endif
