/* Serialises a FLAC__Frame. libFLAC has a writer for these, but does not export it. */
#include "codec/frame/pack.h"

#include "codec/frame/headers.h"

static void put_partitions(const struct dsp *dsp, struct bit_writer *writer,
                           const FLAC__EntropyCodingMethod *method, const int32_t *residual,
                           uint32_t samples, uint32_t warm_up)
{
    const FLAC__EntropyCodingMethod_PartitionedRice *rice = &method->data.partitioned_rice;
    bool is_long = method->type == FLAC__ENTROPY_CODING_METHOD_PARTITIONED_RICE2;
    put_bits(writer, is_long, 2);
    put_bits(writer, rice->order, 4);
    for (uint32_t i = 0; i < 1U << rice->order; i++) {
        uint32_t count = (samples >> rice->order) - (i == 0 ? warm_up : 0);
        put_bits(writer, rice->contents->parameters[i], is_long ? 5 : 4);
        dsp->put_residual(writer, residual, count, rice->contents->parameters[i]);
        residual += count;
    }
}

static void put_samples(struct bit_writer *writer, const int64_t *samples, uint32_t count,
                        uint32_t depth)
{
    for (uint32_t i = 0; i < count; i++)
        put_signed(writer, samples[i], depth);
}

static void put_verbatim(struct bit_writer *writer, const FLAC__Subframe_Verbatim *verbatim,
                         uint32_t count, uint32_t depth)
{
    if (verbatim->data_type == FLAC__VERBATIM_SUBFRAME_DATA_TYPE_INT64) {
        put_samples(writer, verbatim->data.int64, count, depth);
        return;
    }
    for (uint32_t i = 0; i < count; i++)
        put_signed(writer, verbatim->data.int32[i], depth);
}

static void put_subframe(const struct dsp *dsp, struct bit_writer *writer,
                         const FLAC__Subframe *subframe, uint32_t samples, uint32_t depth)
{
    const FLAC__Subframe_Fixed *fixed = &subframe->data.fixed;
    const FLAC__Subframe_LPC *lpc = &subframe->data.lpc;
    uint32_t wasted = subframe->wasted_bits;
    uint32_t order = subframe->type == FLAC__SUBFRAME_TYPE_LPC     ? lpc->order
                     : subframe->type == FLAC__SUBFRAME_TYPE_FIXED ? fixed->order
                                                                   : 0;
    put_bits(writer, subframe_header(subframe->type, order, wasted), 8);
    if (wasted != 0)
        put_bits(writer, 1, wasted);

    depth -= wasted;
    switch (subframe->type) {
    case FLAC__SUBFRAME_TYPE_CONSTANT:
        put_signed(writer, subframe->data.constant.value, depth);
        break;
    case FLAC__SUBFRAME_TYPE_VERBATIM:
        put_verbatim(writer, &subframe->data.verbatim, samples, depth);
        break;
    case FLAC__SUBFRAME_TYPE_FIXED:
        put_samples(writer, fixed->warmup, fixed->order, depth);
        put_partitions(dsp, writer, &fixed->entropy_coding_method, fixed->residual, samples,
                       fixed->order);
        break;
    case FLAC__SUBFRAME_TYPE_LPC:
        put_samples(writer, lpc->warmup, lpc->order, depth);
        put_bits(writer, lpc->qlp_coeff_precision - 1, 4);
        put_signed(writer, lpc->quantization_level, 5);
        for (uint32_t i = 0; i < lpc->order; i++)
            put_signed(writer, lpc->qlp_coeff[i], lpc->qlp_coeff_precision);
        put_partitions(dsp, writer, &lpc->entropy_coding_method, lpc->residual, samples,
                       lpc->order);
        break;
    }
}

size_t cf_pack_frame(const struct dsp *dsp, const FLAC__Frame *frame, uint8_t *data)
{
    const FLAC__FrameHeader *header = &frame->header;
    struct pcm_format format = {header->channels, header->bits_per_sample, header->sample_rate};
    struct frame_plan plan = {header->blocksize, header->channel_assignment};
    bool variable = header->number_type == FLAC__FRAME_NUMBER_TYPE_SAMPLE_NUMBER;
    uint64_t number = variable ? header->number.sample_number : header->number.frame_number;
    struct bit_writer writer = {.next =
                                    data + put_frame_header(data, &format, plan, variable, number)};
    for (uint32_t i = 0; i < header->channels; i++)
        put_subframe(dsp, &writer, &frame->subframes[i], header->blocksize,
                     signal_depth(&format, coded_signal(header->channel_assignment, i)));
    pad_to_byte(&writer);
    put_bits(&writer, dsp->crc16(data, (size_t)(writer.next - data)), 16);
    return (size_t)(writer.next - data);
}
