/* Runs spans on a device and on the CPU. */
#include "tests/support/spans.h"

#include "codec/loudness/weigh.h"
#include "pipeline/cpu_backend.h"
#include "tests/support/any_frame.h"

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

struct span *make_span(const struct span_shape *shape, enum signal_kind kind, uint32_t samples)
{
    void *memory = calloc(1, cf_span_bytes(shape));
    if (!memory || samples > shape->samples)
        abort();
    struct span *span = cf_span_place(memory, shape);
    uint8_t *pcm = make_signal(kind, &shape->layout.format, samples, kind + 1);
    span->job.samples = samples;
    memcpy(span->pcm, pcm, span_pcm_size(span));
    free(pcm);
    return span;
}

cuflac_status run_on_cpu(uint32_t stages, struct span *span)
{
    atomic_bool never = false;
    struct coder coder = {.dsp = cf_dsp(cf_cpu_instruction_set()), .abandon = &never};
    cuflac_status status = cf_coder_run(&coder, stages, span);
    cf_coder_release(&coder);
    return status;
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

static bool same_plans(struct span *found, const struct span *expected)
{
    const struct search_job *a = &found->job, *b = &expected->job;
    if (a->frame_count != b->frame_count ||
        memcmp(a->frames, b->frames, a->frame_count * sizeof *a->frames) != 0)
        return false;
    for (uint32_t i = 0; i < a->frame_count * found->shape->layout.format.channels; i++)
        if (!same_subframe(&a->subframes[i], &b->subframes[i]))
            return false;
    return true;
}

/* Clears the pieces, so that they cannot pass for a later step's. */
static bool same_loudness(struct span *found, const struct span *expected)
{
    bool match = true;
    for (uint32_t i = 0; i < span_steps(found).count * found->shape->layout.format.channels; i++) {
        match &= found->pieces[i].energy == expected->pieces[i].energy &&
                 found->pieces[i].peak == expected->pieces[i].peak;
        found->pieces[i] = (struct piece){0};
    }
    return match;
}

static bool same_frames(struct span *found, const struct span *expected)
{
    return found->size == expected->size && memcmp(found->data, expected->data, found->size) == 0 &&
           same_loudness(found, expected) && run_on_cpu(STAGE_CHECK, found) == CUFLAC_OK;
}

static bool same_pcm(struct span *found, const struct span *expected)
{
    return memcmp(found->pcm, expected->pcm, span_pcm_size(found)) == 0 &&
           run_on_cpu(STAGE_CHECK, found) == CUFLAC_OK;
}

static bool is_confirmed(struct span *found, const struct span *expected)
{
    cf_sum_span(&cf_dsp_c, found);
    return cf_device_confirms(found) && same_loudness(found, expected);
}

bool device_matches_cpu(const struct backend *backend, void *state,
                        const struct search_params *params, uint32_t kinds, uint32_t samples)
{
    static const struct {
        uint32_t stages;
        bool (*matches)(struct span *found, const struct span *expected);
    } steps[] = {{STAGE_SEARCH, same_plans},
                 {STAGE_SEARCH | STAGE_PACK | STAGE_VERIFY | STAGE_LOUDNESS, same_frames},
                 {STAGE_LIBFLAC | STAGE_LOUDNESS, is_confirmed},
                 {STAGE_DECODE, same_pcm}};

    struct span_shape shape = cf_encoding_shape(params, STAGE_LIBFLAC | STAGE_LOUDNESS);
    cf_design_weighting(&shape.weighting, MIN_LOUDNESS_RATE); /* so that short spans hold steps */
    struct span_batch batch = {0};
    struct span *expected[SIGNAL_KINDS];
    for (uint32_t kind = 0; kind < SIGNAL_KINDS; kind++) {
        if (!(kinds >> kind & 1))
            continue;
        uint32_t i = batch.count++, length = samples - i * (samples / 32);
        batch.spans[i] = make_span(&shape, kind, length);
        expected[i] = make_span(&shape, kind, length);
        /* For frame numbers of several lengths. */
        batch.spans[i]->first_sample = expected[i]->first_sample = (uint64_t)params->max_block * i
                                                                   << 2 * i % 17;
        ck_assert_int_eq(run_on_cpu(shape.stages, expected[i]), CUFLAC_OK);
    }

    bool match = true;
    for (size_t step = 0; match && step < sizeof steps / sizeof *steps; step++) {
        struct error error = {0};
        if (steps[step].stages & ~backend->stages)
            continue;
        batch.stages = shape.stages = steps[step].stages;
        for (uint32_t i = 0; i < batch.count; i++) {
            if (batch.stages == STAGE_DECODE)
                memset(batch.spans[i]->pcm, 0x55, span_pcm_size(batch.spans[i]));
            cf_sum_input(&cf_dsp_c, batch.spans[i]);
        }
        match = backend->run(state, 0, &batch, &error) == CUFLAC_OK;
        for (uint32_t i = 0; match && i < batch.count; i++)
            match = steps[step].matches(batch.spans[i], expected[i]);
        if (!match)
            fprintf(stderr, "step %zu differs. %s\n", step, error.message);
    }
    for (uint32_t i = 0; i < batch.count; i++) {
        free(batch.spans[i]);
        free(expected[i]);
    }
    return match;
}

static void damage(struct span *span, uint32_t kind, uint64_t *random)
{
    uint32_t bytes = span->sizes[0].bytes;
    uint8_t bit = (uint8_t)(1 << next_random(random) % 8);
    if (kind == 1)
        span->pcm[next_random(random) % span_pcm_size(span)] ^= bit;
    if (kind == 2 || kind == 3)
        span->data[next_random(random) % bytes] ^= bit;
    if (kind == 4) /* the first few bytes over and over, and so a great many headers */
        for (uint32_t period = 6 + next_random(random) % 12, i = period; i < bytes; i++)
            span->data[i] = span->data[i - period];
    if (kind == 5) /* noise behind the header */
        for (uint32_t i = 8; i < bytes; i++)
            span->data[i] = (uint8_t)next_random(random);
    if (kind >= 3)
        close_frame(span->data, bytes);
}

bool libflac_verdicts_match(const struct backend *backend, void *state, uint64_t seed,
                            uint32_t count)
{
    struct span_shape shape = any_shape(&seed);
    struct span_batch batch = {.stages = STAGE_LIBFLAC, .count = count};
    for (uint32_t i = 0; i < count; i++) {
        batch.spans[i] = any_frames(&shape, &seed);
        damage(batch.spans[i], i % 6, &seed);
        cf_sum_span(&cf_dsp_c, batch.spans[i]);
    }
    bool match = backend->run(state, 0, &batch, &(struct error){0}) == CUFLAC_OK;
    for (uint32_t i = 0; i < count; i++) {
        bool is_sound = run_on_cpu(STAGE_LIBFLAC, batch.spans[i]) == CUFLAC_OK;
        match &= (is_sound || i % 6 > 0) && cf_device_confirms(batch.spans[i]) == is_sound;
        free(batch.spans[i]);
    }
    return match;
}
