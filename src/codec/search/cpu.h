/* The search on the CPU. */
#ifndef CUFLAC_CODEC_SEARCH_CPU_H
#define CUFLAC_CODEC_SEARCH_CPU_H

#include "codec/dsp/dsp.h"

#include <stdatomic.h>

/* One thread's working memory. */
struct cpu_search;

/* Null if memory is short. */
struct cpu_search *cf_cpu_search_new(const struct dsp *dsp, const struct search_params *params);
void cf_cpu_search_free(struct cpu_search *search);

/* Whether the working memory also serves these parameters. */
bool cf_cpu_search_suits(const struct cpu_search *search, const struct search_params *params);

/* Fills in the job's plans. Gives up within a few blocks, with false, once `abandon` is set. */
bool cf_cpu_search(struct cpu_search *search, const struct search_params *params,
                   struct search_job *job, const atomic_bool *abandon);

/*
 * The fixed size that suits this audio best, in or out of the subset. The parameters' own if the
 * audio is too near silence to tell, and 0 if memory is short.
 */
uint32_t cf_best_block_size(const struct dsp *dsp, const struct search_params *params,
                            const uint8_t *pcm, uint32_t samples);

#endif
