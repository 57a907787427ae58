/* Runs searches and compares their plans. */
#include "tests/support/plans.h"

#include "codec/search/cpu.h"

#include <check.h>
#include <stdio.h>
#include <stdlib.h>

struct search_request level_request(int32_t level)
{
    return (struct search_request){.level = level,
                                   .blocking = CUFLAC_AUTO,
                                   .block_size = CUFLAC_AUTO,
                                   .max_lpc_order = CUFLAC_AUTO,
                                   .min_partition_order = CUFLAC_AUTO,
                                   .max_partition_order = CUFLAC_AUTO,
                                   .max_precision = CUFLAC_AUTO,
                                   .stereo = CUFLAC_AUTO,
                                   .lax = true};
}

struct search_params params_for(const struct search_request *request,
                                const struct pcm_format *format)
{
    struct search_params params;
    struct error error;
    ck_assert_int_eq(cf_search_params(request, format, &params, &error), CUFLAC_OK);
    return params;
}

struct search_job make_job(const struct search_params *params, const uint8_t *pcm, uint32_t samples)
{
    size_t frames = max_frames(params, samples);
    struct search_job job = {.pcm = pcm, .samples = samples};
    job.frames = calloc(frames, sizeof *job.frames);
    job.subframes = calloc(frames * params->format.channels, sizeof *job.subframes);
    if (!job.frames || !job.subframes || samples > params->span)
        abort();
    return job;
}

void free_job(struct search_job *job)
{
    free(job->frames);
    free(job->subframes);
}

void search_on_cpu(const struct search_params *params, struct search_job *job)
{
    atomic_bool abandon = false;
    struct cpu_search *search = cf_cpu_search_new(cf_dsp(cf_cpu_instruction_set()), params);
    ck_assert(search && cf_cpu_search(search, params, job, &abandon));
    cf_cpu_search_free(search);
}

/* Only the fields that a subframe's type uses are defined. */
static bool same_subframe(const struct subframe_plan *a, const struct subframe_plan *b)
{
    if (a->type != b->type || a->wasted != b->wasted || a->bits != b->bits)
        return false;
    const struct predictor *p = &a->predictor, *q = &b->predictor;
    return a->type < SUBFRAME_FIXED ||
           (p->order == q->order && p->shift == q->shift && p->precision == q->precision &&
            memcmp(p->coefficients, q->coefficients, sizeof p->coefficients) == 0 &&
            a->partition_order == b->partition_order &&
            memcmp(a->rice, b->rice, (size_t)1 << a->partition_order) == 0);
}

static bool same_plans(const struct search_job *a, const struct search_job *b, uint32_t channels)
{
    if (a->frame_count != b->frame_count ||
        memcmp(a->frames, b->frames, a->frame_count * sizeof *a->frames) != 0)
        return false;
    for (uint32_t i = 0; i < a->frame_count * channels; i++)
        if (!same_subframe(&a->subframes[i], &b->subframes[i]))
            return false;
    return true;
}

bool gpu_plans_match(const struct gpu_backend *backend, struct gpu *gpu,
                     const struct search_params *params, uint32_t kinds, uint32_t samples)
{
    struct search_job jobs[SIGNAL_KINDS], *batch[SIGNAL_KINDS];
    uint32_t count = 0;
    for (uint32_t kind = 0; kind < SIGNAL_KINDS; kind++) {
        if (kinds >> kind & 1) {
            uint32_t length = samples - count * (samples / 32);
            jobs[count] =
                make_job(params, make_signal(kind, &params->format, length, kind), length);
            batch[count] = &jobs[count];
            count++;
        }
    }

    struct error error;
    bool match = backend->search(gpu, 0, params, batch, count, &error) == CUFLAC_OK;
    if (!match)
        fprintf(stderr, "%s\n", error.message);
    for (uint32_t i = 0; i < count; i++) {
        struct search_job expected = make_job(params, jobs[i].pcm, jobs[i].samples);
        search_on_cpu(params, &expected);
        if (match && !same_plans(&jobs[i], &expected, params->format.channels)) {
            fprintf(stderr, "the plans of job %u differ\n", i);
            match = false;
        }
        free_job(&expected);
        free((void *)jobs[i].pcm);
        free_job(&jobs[i]);
    }
    return match;
}
