/* Runs searches and compares their plans. */
#ifndef CUFLAC_TESTS_PLANS_H
#define CUFLAC_TESTS_PLANS_H

#include "codec/search/levels.h"
#include "pipeline/gpu.h"
#include "tests/support/signals.h"

/* A level with nothing overridden, and leave to go outside the subset. */
struct search_request level_request(int32_t level);

struct search_params params_for(const struct search_request *request,
                                const struct pcm_format *format);

/* A job with room for its plans. It does not own the PCM. */
struct search_job make_job(const struct search_params *params, const uint8_t *pcm,
                           uint32_t samples);
void free_job(struct search_job *job);

void search_on_cpu(const struct search_params *params, struct search_job *job);

/*
 * Searches one batch on a GPU back end and on the CPU, and says if the plans are the same. It has a
 * job for each kind of signal in the mask, the first of `samples` and each a little shorter.
 */
bool gpu_plans_match(const struct gpu_backend *backend, struct gpu *gpu,
                     const struct search_params *params, uint32_t kinds, uint32_t samples);

#endif
