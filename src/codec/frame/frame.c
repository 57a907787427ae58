/* Checks a frame's plans, computes its residuals and fills in a FLAC__Frame. */
#include "codec/frame/frame.h"

#include "codec/dsp/samples.h"
#include "codec/plan/rice.h"

#include <stdlib.h>

/* What a FLAC__Subframe points to. */
struct channel {
    struct samples samples;
    int32_t *residual;
    uint32_t parameters[MAX_PARTITIONS];
    FLAC__EntropyCodingMethod_PartitionedRiceContents contents;
};

struct framer {
    const struct dsp *dsp;
    uint32_t max_block, max_channels;
    struct channel channels[MAX_CHANNELS];
    FLAC__Frame frame;
    void *area;
};

static void lay_out(struct framer *framer, struct area *area)
{
    for (uint32_t i = 0; i < framer->max_channels; i++) {
        struct channel *channel = &framer->channels[i];
        channel->samples = cf_take_samples(area, framer->max_block);
        channel->residual = cf_take_array(area, framer->max_block, sizeof(int32_t));
        channel->contents.parameters = channel->parameters;
        channel->contents.capacity_by_order = MAX_PARTITION_ORDER;
    }
}

struct framer *cf_framer_new(const struct dsp *dsp, const struct search_params *params)
{
    struct framer *framer = calloc(1, sizeof *framer);
    if (!framer)
        return NULL;
    framer->dsp = dsp;
    framer->max_block = params->max_block;
    framer->max_channels = params->format.channels;

    struct area area = {0};
    lay_out(framer, &area);
    framer->area = cf_area_allocate(&area);
    if (!framer->area) {
        free(framer);
        return NULL;
    }
    lay_out(framer, &area);
    return framer;
}

void cf_framer_free(struct framer *framer)
{
    if (framer)
        free(framer->area);
    free(framer);
}

bool cf_framer_suits(const struct framer *framer, const struct search_params *params)
{
    return params->max_block <= framer->max_block &&
           params->format.channels <= framer->max_channels;
}

bool cf_frames_are_sound(const struct search_params *params, const struct search_job *job)
{
    if (job->frame_count > max_frames(params, job->samples))
        return false;
    uint32_t left = job->samples;
    for (uint32_t i = 0; i < job->frame_count; i++) {
        uint32_t samples = job->frames[i].samples;
        if (samples == 0 || samples > min_u32(left, params->max_block) ||
            (samples != left && samples < params->grid))
            return false;
        left -= samples;
    }
    return left == 0;
}

static bool predictor_is_sound(const struct search_params *params, const struct subframe_plan *plan,
                               uint32_t depth)
{
    const struct predictor *predictor = &plan->predictor;
    if (plan->type == SUBFRAME_FIXED) {
        struct predictor fixed;
        make_fixed_predictor(&fixed, min_u32(predictor->order, MAX_FIXED_ORDER));
        return predictor->order == fixed.order && predictor->shift == 0 &&
               predictor->precision == 0 &&
               memcmp(predictor->coefficients, fixed.coefficients, sizeof fixed.coefficients) == 0;
    }
    if (plan->type != SUBFRAME_LPC || predictor->order == 0 ||
        predictor->order > params->final.max_order || predictor->shift > MAX_SHIFT ||
        predictor->precision == 0 ||
        predictor->precision > precision_limit(params->format.depth, depth, predictor->order))
        return false;
    for (uint32_t i = 0; i < MAX_ORDER; i++) {
        int32_t coefficient = predictor->coefficients[i];
        int32_t limit = 1 << (predictor->precision - 1);
        if (i < predictor->order ? coefficient < -limit || coefficient >= limit : coefficient != 0)
            return false;
    }
    return true;
}

static bool partitions_are_sound(const struct search_params *params,
                                 const struct subframe_plan *plan, uint32_t samples)
{
    uint32_t order = plan->partition_order;
    if (order > min_u32(params->final.max_partition_order, trailing_zeros(samples)) ||
        samples >> order <= plan->predictor.order)
        return false;
    for (uint32_t i = 0; i < 1U << order; i++)
        if (plan->rice[i] > rice_limit(params->format.depth))
            return false;
    return true;
}

/* Fills in the Rice coding, and returns the exact bits that it takes. */
static uint64_t describe_residual(const struct dsp *dsp, struct channel *channel,
                                  const struct subframe_plan *plan,
                                  FLAC__EntropyCodingMethod *method)
{
    uint32_t partitions = 1U << plan->partition_order;
    uint32_t length = channel->samples.count >> plan->partition_order, largest = 0;
    uint64_t bits = 2 + 4;
    for (uint32_t i = 0; i < partitions; i++) {
        uint32_t parameter = channel->parameters[i] = plan->rice[i];
        uint64_t quotients;
        dsp->sum_cells(channel->residual + i * length, length, 1, parameter, &quotients);
        bits += quotients + (length - (i == 0 ? plan->predictor.order : 0U)) * (parameter + 1);
        largest = max_u32(largest, parameter);
    }

    bool is_long = largest > MAX_SHORT_RICE;
    method->type = is_long ? FLAC__ENTROPY_CODING_METHOD_PARTITIONED_RICE2
                           : FLAC__ENTROPY_CODING_METHOD_PARTITIONED_RICE;
    method->data.partitioned_rice.order = plan->partition_order;
    method->data.partitioned_rice.contents = &channel->contents;
    return bits + partitions * (is_long ? 5U : 4U);
}

/* Returns the subframe's exact bits. The channel has the residual already. */
static uint64_t describe_prediction(const struct dsp *dsp, struct channel *channel,
                                    const struct subframe_plan *plan, uint32_t depth,
                                    FLAC__Subframe *subframe)
{
    const struct predictor *predictor = &plan->predictor;
    uint64_t bits = predictor_bits(predictor, depth, plan->wasted);
    if (plan->type == SUBFRAME_FIXED) {
        FLAC__Subframe_Fixed *fixed = &subframe->data.fixed;
        subframe->type = FLAC__SUBFRAME_TYPE_FIXED;
        fixed->order = predictor->order;
        fixed->residual = channel->residual + predictor->order;
        for (uint32_t i = 0; i < predictor->order; i++)
            fixed->warmup[i] = sample_at(&channel->samples, i);
        return bits + describe_residual(dsp, channel, plan, &fixed->entropy_coding_method);
    }

    FLAC__Subframe_LPC *lpc = &subframe->data.lpc;
    subframe->type = FLAC__SUBFRAME_TYPE_LPC;
    lpc->order = predictor->order;
    lpc->qlp_coeff_precision = predictor->precision;
    lpc->quantization_level = predictor->shift;
    lpc->residual = channel->residual + predictor->order;
    for (uint32_t i = 0; i < predictor->order; i++) {
        lpc->warmup[i] = sample_at(&channel->samples, i);
        lpc->qlp_coeff[i] = predictor->coefficients[i];
    }
    return bits + describe_residual(dsp, channel, plan, &lpc->entropy_coding_method);
}

static void describe_verbatim(const struct samples *samples, FLAC__Subframe *subframe)
{
    FLAC__Subframe_Verbatim *verbatim = &subframe->data.verbatim;
    subframe->type = FLAC__SUBFRAME_TYPE_VERBATIM;
    if (samples->magnitude == FULL_SIDE_BITS) {
        verbatim->data.int64 = samples->full;
        verbatim->data_type = FLAC__VERBATIM_SUBFRAME_DATA_TYPE_INT64;
    } else {
        verbatim->data.int32 = samples->wide;
        verbatim->data_type = FLAC__VERBATIM_SUBFRAME_DATA_TYPE_INT32;
    }
}

static bool build_subframe(struct framer *framer, const struct search_params *params,
                           const uint8_t *pcm, uint32_t index, const struct subframe_plan *plan)
{
    const struct dsp *dsp = framer->dsp;
    const FLAC__FrameHeader *header = &framer->frame.header;
    struct channel *channel = &framer->channels[index];
    FLAC__Subframe *subframe = &framer->frame.subframes[index];
    uint32_t count = header->blocksize, signal = coded_signal(header->channel_assignment, index);
    struct survey survey =
        cf_samples_load(dsp, &channel->samples, pcm, &params->format, signal, count);

    subframe->wasted_bits = plan->wasted;
    if (plan->type == SUBFRAME_CONSTANT) {
        subframe->type = FLAC__SUBFRAME_TYPE_CONSTANT;
        subframe->data.constant.value = (int32_t)survey.set;
        return is_constant(&survey) && plan->wasted == 0;
    }
    if (plan->wasted != wasted_bits(&survey))
        return false;

    uint32_t depth = signal_depth(&params->format, signal) - plan->wasted;
    uint32_t verbatim_bits = verbatim_price(params->no_verbatim, depth, plan->wasted, count);
    uint64_t bits = verbatim_bits;
    if (plan->type != SUBFRAME_VERBATIM) {
        if (!predictor_is_sound(params, plan, depth) ||
            !partitions_are_sound(params, plan, count) ||
            !cf_samples_residual(dsp, &channel->samples, &plan->predictor, channel->residual))
            return false;
        bits = describe_prediction(dsp, channel, plan, depth, subframe);
    }

    /* An estimate can be a little low, and then the prediction may not have paid. */
    if (bits >= verbatim_bits)
        describe_verbatim(&channel->samples, subframe);
    uint64_t tolerance = count / 2 + MAX_PARTITIONS;
    return bits <= plan->bits + tolerance && plan->bits <= bits + tolerance;
}

const FLAC__Frame *cf_frame_build(struct framer *framer, const struct search_params *params,
                                  const uint8_t *pcm, uint64_t first_sample,
                                  const struct frame_plan *plan,
                                  const struct subframe_plan *subframes)
{
    const struct pcm_format *format = &params->format;
    bool joint = signal_count(format, &params->final) > format->channels;
    if (plan->mode >= (joint ? CHANNEL_MODES : 1U))
        return NULL;

    FLAC__FrameHeader *header = &framer->frame.header;
    header->blocksize = plan->samples;
    header->sample_rate = format->rate;
    header->channels = format->channels;
    header->channel_assignment = (FLAC__ChannelAssignment)plan->mode;
    header->bits_per_sample = format->depth;
    if (params->variable_blocks) {
        header->number_type = FLAC__FRAME_NUMBER_TYPE_SAMPLE_NUMBER;
        header->number.sample_number = first_sample;
    } else {
        header->number_type = FLAC__FRAME_NUMBER_TYPE_FRAME_NUMBER;
        header->number.frame_number = (uint32_t)(first_sample / params->max_block);
    }

    for (uint32_t i = 0; i < format->channels; i++)
        if (!build_subframe(framer, params, pcm, i, &subframes[i]))
            return NULL;
    return &framer->frame;
}
