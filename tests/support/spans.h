/* Makes spans, and compares what a device makes of them with what the CPU does. */
#ifndef CUFLAC_TESTS_SUPPORT_SPANS_H
#define CUFLAC_TESTS_SUPPORT_SPANS_H

#include "codec/search/levels.h"
#include "pipeline/backend.h"
#include "tests/support/signals.h"

/* A level with nothing overridden, and leave to go outside the subset. */
struct search_request level_request(int32_t level);

struct search_params params_for(const struct search_request *request,
                                const struct pcm_format *format);

/* A span of a signal, to be freed. */
struct span *make_span(const struct span_shape *shape, enum signal_kind kind, uint32_t samples);

cuflac_status run_on_cpu(uint32_t stages, struct span *span);

/*
 * Whether a device gives the CPU's plans, packs the CPU's bytes, passes the host's check,
 * confirms the frames with libFLAC if it can, measures the same loudness, and decodes them again.
 * Its batch has a span for each kind of signal in the mask, the first of `samples` and each a
 * little shorter.
 */
bool device_matches_cpu(const struct backend *backend, void *state,
                        const struct search_params *params, uint32_t kinds, uint32_t samples);

/*
 * Whether a device's libFLAC gives the CPU's verdict on each of so many spans of any frames. Most
 * of them are damaged first: in a bit or in all bytes of a frame, or in a bit of the PCM.
 */
bool libflac_verdicts_match(const struct backend *backend, void *state, uint64_t seed,
                            uint32_t count);

#endif
