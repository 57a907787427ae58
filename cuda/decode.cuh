/*
 * The decoder's kernels, one for each of its stages. They read the packed bytes and nothing of the
 * plans, so the same kernels verify an encode.
 */
#ifndef CUFLAC_CUDA_DECODE_CUH
#define CUFLAC_CUDA_DECODE_CUH

#include "codec/decode/checksum.h"
#include "codec/decode/parse.h"
#include "codec/decode/restore.h"
#include "cuda/team.cuh"

enum {
    RICE_RUN = 32
};

/* The next 64 bits in two registers, and the word behind them on its way from memory. */
struct bit_window {
    const uint32_t *next;
    uint32_t high, low, ahead;
    uint32_t used; /* bits of `high` */
};

/*
 * Reads one Rice code, and adds its length to `total`. The result is wrong for a code of over 32
 * bits, which the caller can see from `longest`.
 */
TEAM int32_t take_code(struct bit_window *window, uint32_t parameter, uint32_t *total,
                       uint32_t *longest)
{
    uint32_t bits = __funnelshift_l(window->low, window->high, window->used);
    uint32_t zeros = (uint32_t)__clz((int)bits), length = zeros + parameter + 1;
    *total += length;
    *longest = max_u32(*longest, length);
    window->used += length;
    if (window->used >= 32) {
        window->used -= 32;
        window->high = window->low;
        window->low = big_endian(window->ahead);
        window->ahead = __ldg(window->next++);
    }
    return unfold(((zeros - 1) << parameter) + (bits >> ((0 - length) % 32)));
}

/*
 * Reads codes four at a time, so that one store writes them. It stops at the next multiple of
 * RICE_RUN, so that a warp's threads stay in step, and returns that index. It may read RUN_SLACK
 * bytes beyond the frame.
 */
TEAM uint32_t read_rice_run(const struct dsp *dsp, struct bit_reader *reader, uint32_t parameter,
                            int32_t *values, uint32_t first, uint32_t end)
{
    (void)dsp;
    uint32_t skew = (uint32_t)(uintptr_t)reader->data % 4, position = reader->position + 8 * skew;
    const uint32_t *words = (const uint32_t *)(reader->data - skew) + position / 32;
    struct bit_window window = {words + 3, big_endian(__ldg(words)), big_endian(__ldg(words + 1)),
                                __ldg(words + 2), position % 32};
    uint32_t touched[3] = {__ldg(words + 24), __ldg(words + 32), __ldg(words + 40)};

    uint32_t i = first, stop = min_u32(end, (first / RICE_RUN + 1) * RICE_RUN);
    for (; i % 4 == 0 && i + 4 <= stop; i += 4) {
        uint32_t total = 0, longest = 0;
        int4 four;
        four.x = take_code(&window, parameter, &total, &longest);
        four.y = take_code(&window, parameter, &total, &longest);
        four.z = take_code(&window, parameter, &total, &longest);
        four.w = take_code(&window, parameter, &total, &longest);
        if (longest > 32)
            break;
        *(int4 *)(values + i) = four;
        reader->position += total;
    }
    /* Those three loads only fill the cache for later runs, and are waited for no earlier. */
    keep_load(touched[0] | touched[1] | touched[2]);
    if (i == first)
        values[i++] = read_rice(reader, parameter);
    return i;
}

/* Each frame has only one thread, since a code's position depends on all the codes before it. */
KERNEL void __launch_bounds__(PARSER_THREADS) parse_kernel(const struct frames batch)
{
    uint32_t number = thread_number();
    if (number >= batch.count)
        return;
    struct device_frame *frame = &batch.frames[number];
    struct subframe *subframes = batch.subframes + number * batch.channels;
    int32_t *values = batch.values + frame->values_offset;
    uint32_t each = values_for(frame->size.samples);
    for (uint32_t channel = 0; channel < batch.channels; channel++) {
        subframes[channel].values = values + channel * each;
        subframes[channel].tops = values + batch.channels * each;
    }
    frame->parsed =
        parse_frame(NULL, &batch.spans[frame->span].layout, batch.data + frame->data_offset,
                    frame->size, frame->first_sample, subframes, &frame->stereo);
}

TEAM void read_step(const int32_t *values, int32_t *to)
{
    UNROLL
    for (int i = 0; i < VALUE_STEP; i += 4) {
        int4 four = *(const int4 *)(values + i);
        to[i] = four.x;
        to[i + 1] = four.y;
        to[i + 2] = four.z;
        to[i + 3] = four.w;
    }
}

/* If the last two arguments are constants, the compiler keeps all the arrays in registers. */
ALWAYS_INLINED TEAM void restore_in_registers(const struct subframe *subframe, int order, bool wide)
{
    int32_t coefficients[MAX_CODED_ORDER], x[MAX_CODED_ORDER + VALUE_STEP], ahead[VALUE_STEP];
    int32_t *values = subframe->values;
    uint32_t samples = subframe->samples, shift = subframe->shift, warm_up = subframe->order;
    UNROLL
    for (int j = 0; j < order; j++) {
        coefficients[j] = subframe->coefficients[j];
        x[j] = 0;
    }
    read_step(values, ahead);

    for (uint32_t start = 0; start < samples; start += VALUE_STEP) {
        UNROLL
        for (int i = 0; i < VALUE_STEP; i++)
            x[order + i] = ahead[i];
        if (start + VALUE_STEP < samples)
            read_step(values + start + VALUE_STEP, ahead);

        UNROLL
        for (int i = order; i < order + VALUE_STEP; i++) {
            uint32_t narrow = 0;
            int64_t sum = 0;
            UNROLL
            for (int j = order - 1; j >= 0; j--) {
                narrow += (uint32_t)coefficients[j] * (uint32_t)x[i - 1 - j];
                sum += (int64_t)coefficients[j] * x[i - 1 - j];
            }
            uint32_t prediction = (uint32_t)(wide ? sum >> shift : (int32_t)narrow >> shift);
            bool is_warm_up = start + (uint32_t)(i - order) < warm_up;
            x[i] = (int32_t)((uint32_t)x[i] + (is_warm_up ? 0 : prediction));
        }
        UNROLL
        for (int i = 0; i < VALUE_STEP; i += 4) {
            int4 four = {x[order + i], x[order + i + 1], x[order + i + 2], x[order + i + 3]};
            *(int4 *)(values + start + i) = four;
        }
        UNROLL
        for (int j = 0; j < order; j++)
            x[j] = x[j + VALUE_STEP];
    }
}

/* A thread for each subframe. */
KERNEL void __launch_bounds__(RESTORER_THREADS) restore_kernel(const struct frames batch)
{
    uint32_t number = thread_number();
    if (number >= batch.count * batch.channels || !batch.frames[number / batch.channels].parsed)
        return;
    const struct subframe *subframe = &batch.subframes[number];
    if (subframe->order == 0)
        return;
    if (subframe->depth == WIDEST_SIDE)
        restore_samples(subframe, subframe->samples);
    else if (subframe->order > 12)
        restore_in_registers(subframe, MAX_CODED_ORDER, true);
    else if (predicts_in_32_bits(subframe))
        restore_in_registers(subframe, 12, false);
    else
        restore_in_registers(subframe, 12, true);
}

/* A team for each frame writes its PCM, and counts it if it is sound. */
KERNEL void __launch_bounds__(TEAM_SIZE) pcm_kernel(const struct frames batch)
{
    __shared__ struct subframe subframes[MAX_CHANNELS];
    __shared__ uint32_t overflows;
    const struct device_frame frame = batch.frames[blockIdx.x];
    if (!frame.parsed)
        return;
    FOR_EACH_THREAD (channel, batch.channels)
        subframes[channel] = batch.subframes[blockIdx.x * batch.channels + channel];
    if (TEAM_LEADER)
        overflows = 0;
    TEAM_SYNC();

    struct device_span *span = &batch.spans[frame.span];
    const struct pcm_format format = span->layout.format;
    bool fits = true;
    FOR_EACH_THREAD (i, frame.size.samples)
        fits &= write_instant(&format, subframes, frame.stereo, i, batch.pcm + frame.pcm_offset);
    if (!fits)
        atomicOr(&overflows, 1);
    TEAM_SYNC();
    if (TEAM_LEADER && !overflows)
        atomicAdd(&span->sound_frames, 1);
}

/* This thread's part of a checksum, which SPAN_TEAMS teams compute together. */
TEAM uint64_t checksum_share(const uint8_t *bytes, uint32_t size)
{
    uint32_t first = blockIdx.x % SPAN_TEAMS * TEAM_SIZE + threadIdx.x;
    uint64_t sum = first == 0 ? checksum_tail(bytes, size) : 0;
    for (uint32_t i = first; i < size / 4; i += SPAN_TEAMS * TEAM_SIZE)
        sum += checksum_term(((const uint32_t *)bytes)[i], i);
    return sum;
}

KERNEL void __launch_bounds__(TEAM_SIZE) checksum_kernel(const struct frames batch)
{
    struct device_span *span = &batch.spans[blockIdx.x / SPAN_TEAMS];
    add_from_all(&span->data_checksum,
                 checksum_share(batch.data + span->data_offset, span->data_size));
    add_from_all(&span->pcm_checksum, checksum_share(batch.pcm + span->pcm_offset, span->pcm_size));
}

#endif
