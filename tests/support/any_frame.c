/* A slow and obvious frame writer, apart from the encoder's. */
#include "tests/support/any_frame.h"

#include "base/bytes.h"
#include "codec/dsp/dsp.h"
#include "codec/frame/headers.h"

#include <stdlib.h>

enum {
    LONGEST = 400,
    FRAMES = 5
};

struct draft {
    struct bit_writer writer;
    uint64_t *random;
    uint32_t count;
    int64_t samples[LONGEST], residual[LONGEST];
};

static uint32_t below(uint64_t *random, uint32_t limit)
{
    return next_random(random) % limit;
}

static uint32_t up_to(uint64_t *random, uint32_t most)
{
    return (uint32_t)(next_random(random) % (most + 1ULL));
}

struct span_shape any_shape(uint64_t *random)
{
    static const uint32_t depths[] = {8, 16, 16, 20, 24, 32, 32};
    struct stream_layout layout;
    layout.format.channels = below(random, 2) ? 2 : 1 + below(random, MAX_CHANNELS);
    layout.format.depth =
        below(random, 4) ? depths[below(random, 7)] : MIN_DEPTH + below(random, 29);
    layout.format.rate = below(random, 2) ? 44100 : 1 + below(random, MAX_RATE);
    layout.max_block =
        below(random, 2) ? 64U << below(random, 3) : MIN_BLOCK + below(random, LONGEST - 15);
    layout.min_block = below(random, 2) ? MIN_BLOCK : layout.max_block;

    /* With these, libFLAC can verify it. */
    struct span_shape shape = cf_decoding_shape(&layout);
    shape.params.format = layout.format;
    shape.params.min_block = layout.min_block;
    shape.params.max_block = layout.max_block;
    return shape;
}

static uint32_t signed_width(const int64_t *values, uint32_t first, uint32_t end)
{
    uint32_t width = 0;
    for (uint32_t i = first; i < end; i++)
        if (values[i] != 0)
            width =
                max_u32(width, 1 + bit_length((uint64_t)(values[i] < 0 ? ~values[i] : values[i])));
    return width;
}

static void put_values(struct draft *draft, const int64_t *values, uint32_t first, uint32_t end,
                       uint32_t width)
{
    for (uint32_t i = first; i < end && width > 0; i++)
        put_signed(&draft->writer, values[i], width);
}

static void put_partitions(struct draft *draft, uint32_t order)
{
    uint32_t is_long =
        signed_width(draft->residual, order, draft->count) > 20 || below(draft->random, 2);
    uint32_t partition_order = up_to(draft->random, trailing_zeros(draft->count));
    while (draft->count >> partition_order < order)
        partition_order--;
    put_bits(&draft->writer, is_long << 4 | partition_order, 6);

    uint32_t length = draft->count >> partition_order, escape = is_long ? 31 : 15;
    for (uint32_t end = length, first = order; end <= draft->count; first = end, end += length) {
        uint32_t width = signed_width(draft->residual, first, end);
        uint32_t parameter = min_u32(width - min_u32(width, below(draft->random, 8)), escape - 1);
        if (width < 32 && below(draft->random, 5) == 0) {
            put_bits(&draft->writer, escape << 5 | width, 9 + is_long);
            put_values(draft, draft->residual, first, end, width);
            continue;
        }
        put_bits(&draft->writer, parameter, 4 + is_long);
        for (uint32_t i = first; i < end; i++)
            put_rice(&draft->writer, fold((int32_t)draft->residual[i]), parameter);
    }
}

/* False if the format cannot hold the residual. */
static bool pick_predictor(struct draft *draft, struct predictor *predictor)
{
    make_fixed_predictor(predictor, below(draft->random, MAX_FIXED_ORDER + 1));
    if (below(draft->random, 3)) {
        predictor->order = (uint8_t)(1 + below(draft->random, 8U << below(draft->random, 3)));
        predictor->precision = (uint8_t)(1 + below(draft->random, MAX_PRECISION));
        predictor->shift =
            (uint8_t)min_u32(predictor->precision + below(draft->random, 5) - 1, MAX_SHIFT);
        for (uint32_t i = 0; i < predictor->order; i++)
            predictor->coefficients[i] =
                (int16_t)((int32_t)next_random(draft->random) >> (32 - predictor->precision));
    }
    for (uint32_t i = predictor->order; i < draft->count; i++) {
        int64_t sum = 0;
        for (uint32_t j = 0; j < predictor->order; j++)
            sum += predictor->coefficients[j] * draft->samples[i - 1 - j];
        draft->residual[i] = draft->samples[i] - (sum >> predictor->shift);
        if (!is_legal_residual(draft->residual[i]))
            return false;
    }
    return predictor->order < draft->count;
}

static void put_subframe(struct draft *draft, uint32_t depth)
{
    uint64_t set = (uint64_t)1 << (depth - 1);
    bool constant = true;
    for (uint32_t i = 0; i < draft->count; i++) {
        set |= (uint64_t)draft->samples[i];
        constant &= draft->samples[i] == draft->samples[0];
    }
    uint32_t wasted = up_to(draft->random, trailing_zeros(set));
    for (uint32_t i = 0; i < draft->count; i++)
        draft->samples[i] >>= wasted;

    struct predictor predictor;
    uint32_t type = !pick_predictor(draft, &predictor) || below(draft->random, 8) == 0
                        ? SUBFRAME_VERBATIM
                    : predictor.precision ? SUBFRAME_LPC
                                          : SUBFRAME_FIXED;
    type = constant && below(draft->random, 2) ? SUBFRAME_CONSTANT : type;
    put_bits(&draft->writer, subframe_header(type, predictor.order, wasted), 8);
    if (wasted > 0)
        put_bits(&draft->writer, 1, wasted);
    put_values(draft, draft->samples, 0,
               type == SUBFRAME_CONSTANT   ? 1
               : type == SUBFRAME_VERBATIM ? draft->count
                                           : predictor.order,
               depth - wasted);
    if (type == SUBFRAME_LPC) {
        put_bits(&draft->writer, (uint32_t)(predictor.precision - 1) << 5 | predictor.shift, 9);
        for (uint32_t i = 0; i < predictor.order; i++)
            put_signed(&draft->writer, predictor.coefficients[i], predictor.precision);
    }
    if (type >= SUBFRAME_FIXED)
        put_partitions(draft, predictor.order);
}

void close_frame(uint8_t *frame, size_t size)
{
    store_be16(frame + size - 2, cf_dsp_c.crc16(frame, size - 2));
}

static void add_frame(struct span *span, uint32_t samples, uint64_t *random)
{
    const struct stream_layout *layout = &span->shape->layout;
    const struct pcm_format *format = &layout->format;
    uint8_t *start = span->data + span->size, *pcm = span->pcm + span_pcm_size(span);
    uint8_t *signal =
        make_signal(below(random, SIGNAL_KINDS), format, samples, next_random(random));
    memcpy(pcm, signal, samples * pcm_stride(format));
    free(signal);

    bool variable = layout->min_block != layout->max_block;
    struct frame_plan plan = {samples, format->channels == 2 ? below(random, CHANNEL_MODES) : 0};
    uint64_t number = (span->first_sample + span->job.samples) / (variable ? 1 : layout->max_block);
    struct draft draft = {.random = random, .count = samples};
    draft.writer.next = start + put_frame_header(start, format, plan, variable, number);
    for (uint32_t channel = 0; channel < format->channels; channel++) {
        uint32_t coded = coded_signal(plan.mode, channel);
        for (uint32_t i = 0; i < samples; i++)
            draft.samples[i] = signal_sample(pcm + i * pcm_stride(format), pcm_width(format),
                                             format->channels, coded);
        put_subframe(&draft, signal_depth(format, coded));
    }
    pad_to_byte(&draft.writer);

    size_t size = (size_t)(draft.writer.next - start) + FOOTER_BYTES;
    close_frame(start, size);
    span->sizes[span->job.frame_count++] = (struct frame_size){(uint32_t)size, samples};
    span->size += size;
    span->job.samples += samples;
}

struct span *any_frames(const struct span_shape *shape, uint64_t *random)
{
    const struct stream_layout *layout = &shape->layout;
    void *memory = malloc(cf_span_bytes(shape));
    if (!memory)
        abort();
    struct span *span = cf_span_place(memory, shape);
    span->first_sample =
        (uint64_t)layout->max_block * (next_random(random) >> (6 + below(random, 26)));
    for (uint32_t left = below(random, FRAMES); left > 0; left--)
        add_frame(span,
                  layout->min_block + below(random, layout->max_block - layout->min_block + 1),
                  random);
    add_frame(span, below(random, 2) ? layout->max_block : 1 + below(random, layout->max_block),
              random);
    return span;
}
