/* Serialises a FLAC__Frame. libFLAC has a writer for these, but does not export it. */
#include "codec/frame/pack.h"

#include "codec/plan/boundaries.h"

enum {
    MAX_HEADER_BYTES = 16,
    FOOTER_BYTES = 2,

    /* Sample rate codes whose value follows the header's fixed part. */
    RATE_IN_KHZ = 12,
    RATE_IN_HZ = 13,
    RATE_IN_TENS = 14
};

size_t cf_pack_bound(const struct search_params *params, uint32_t samples)
{
    /* A subframe's header is a byte, and its count of wasted bits is paid for by its samples. */
    const struct pcm_format *format = &params->format;
    size_t overhead = MAX_HEADER_BYTES + format->channels + 1 + FOOTER_BYTES;
    size_t verbatim = max_frames(params, samples) * overhead +
                      (size_t)samples * (format->channels * format->depth + 1) / 8;
    return (verbatim << params->no_verbatim) + WRITER_SLACK;
}

uint64_t cf_pack_max_samples(const struct search_params *params)
{
    return params->variable_blocks ? (uint64_t)1 << 36 : (uint64_t)params->max_block << 31;
}

/* In both tables the code is the place, and code 0 refers to STREAMINFO. */
static uint32_t code_in(const uint32_t *table, uint32_t size, uint32_t value)
{
    for (uint32_t code = 1; code < size; code++)
        if (table[code] == value)
            return code;
    return 0;
}

static uint32_t rate_code(uint32_t rate)
{
    static const uint32_t rates[] = {0,     88200, 176400, 192000, 8000,  16000,
                                     22050, 24000, 32000,  44100,  48000, 96000};
    uint32_t code = code_in(rates, sizeof rates / sizeof *rates, rate);
    if (code != 0)
        return code;
    if (rate % 1000 == 0 && rate / 1000 <= UINT8_MAX)
        return RATE_IN_KHZ;
    if (rate <= UINT16_MAX)
        return RATE_IN_HZ;
    return rate % 10 == 0 && rate / 10 <= UINT16_MAX ? RATE_IN_TENS : 0;
}

static uint32_t depth_code(uint32_t depth)
{
    static const uint32_t depths[] = {0, 8, 12, 0, 16, 20, 24, 32};
    return code_in(depths, sizeof depths / sizeof *depths, depth);
}

/* As UTF-8 codes a character, extended to 36 bits. */
static void put_number(struct bit_writer *writer, uint64_t number)
{
    if (number < 0x80) {
        put_bits(writer, number, 8);
        return;
    }
    uint32_t following = (bit_length(number) - 2) / 5;
    put_bits(writer, (0xFF80U >> following & 0xFF) | number >> 6 * following, 8);
    while (following-- > 0)
        put_bits(writer, 0x80 | (number >> 6 * following & 0x3F), 8);
}

static uint8_t crc8(const uint8_t *data, const uint8_t *end)
{
    uint32_t crc = 0;
    while (data < end) {
        crc ^= *data++;
        for (int bit = 0; bit < 8; bit++)
            crc = crc << 1 ^ (crc >> 7) * 0x107;
    }
    return (uint8_t)crc;
}

static void put_header(struct bit_writer *writer, const FLAC__FrameHeader *header)
{
    const uint8_t *start = writer->next;
    bool variable = header->number_type == FLAC__FRAME_NUMBER_TYPE_SAMPLE_NUMBER;
    uint32_t size = block_size_code(header->blocksize), rate = rate_code(header->sample_rate);
    uint32_t mode = header->channel_assignment;
    put_bits(writer, 0xFFF8U | variable, 16);
    put_bits(writer, size << 4 | rate, 8);
    put_bits(writer, mode == CHANNELS_INDEPENDENT ? header->channels - 1 : 7 + mode, 4);
    put_bits(writer, depth_code(header->bits_per_sample) << 1, 4);
    put_number(writer, variable ? header->number.sample_number : header->number.frame_number);

    if (size == 6 || size == 7)
        put_bits(writer, header->blocksize - 1, size == 6 ? 8 : 16);
    if (rate == RATE_IN_KHZ)
        put_bits(writer, header->sample_rate / 1000, 8);
    else if (rate >= RATE_IN_HZ)
        put_bits(writer, header->sample_rate / (rate == RATE_IN_TENS ? 10 : 1), 16);
    put_bits(writer, crc8(start, writer->next), 8);
}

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

static void put_subframe_header(struct bit_writer *writer, uint32_t type, uint32_t wasted)
{
    put_bits(writer, type << 1 | (wasted != 0), 8);
    if (wasted != 0)
        put_bits(writer, 1, wasted);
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
    depth -= wasted;
    switch (subframe->type) {
    case FLAC__SUBFRAME_TYPE_CONSTANT:
        put_subframe_header(writer, 0, wasted);
        put_signed(writer, subframe->data.constant.value, depth);
        break;
    case FLAC__SUBFRAME_TYPE_VERBATIM:
        put_subframe_header(writer, 1, wasted);
        put_verbatim(writer, &subframe->data.verbatim, samples, depth);
        break;
    case FLAC__SUBFRAME_TYPE_FIXED:
        put_subframe_header(writer, 8 + fixed->order, wasted);
        put_samples(writer, fixed->warmup, fixed->order, depth);
        put_partitions(dsp, writer, &fixed->entropy_coding_method, fixed->residual, samples,
                       fixed->order);
        break;
    case FLAC__SUBFRAME_TYPE_LPC:
        put_subframe_header(writer, 31 + lpc->order, wasted);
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
    struct bit_writer writer = {.next = data};
    put_header(&writer, header);
    for (uint32_t i = 0; i < header->channels; i++)
        put_subframe(dsp, &writer, &frame->subframes[i], header->blocksize,
                     signal_depth(&format, coded_signal(header->channel_assignment, i)));
    pad_to_byte(&writer);
    put_bits(&writer, dsp->crc16(data, (size_t)(writer.next - data)), 16);
    return (size_t)(writer.next - data);
}
