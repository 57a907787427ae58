/*
 * Moves audio between a caller's array in the GPU's memory and a batch's PCM. SPAN_TEAMS teams
 * share each span, with a thread for each value. They go byte by byte, so an array needs no
 * alignment.
 */
#ifndef CUFLAC_CUDA_CONVERT_CUH
#define CUFLAC_CUDA_CONVERT_CUH

#include "codec/dsp/scaling.h"
#include "codec/plan/signal.h"
#include "cuda/team.cuh"

#define FOR_EACH_VALUE(i, span)                                                                    \
    for (uint32_t i = blockIdx.x % SPAN_TEAMS * TEAM_SIZE + threadIdx.x;                           \
         (i) < (span).caller_values; (i) += SPAN_TEAMS * TEAM_SIZE)

/* Null if the value lies outside the part of the stream that the array holds. */
TEAM uint8_t *locate_value(const struct device_span *span, uint32_t index)
{
    uint32_t channels = span->layout.format.channels;
    uint64_t number = span->position + index / channels - span->caller.skipped;
    if (number >= span->caller.samples) /* also if the difference wrapped around */
        return NULL;
    return span->caller.address + (int64_t)number * span->caller.sample_stride +
           index % channels * span->caller.channel_stride;
}

TEAM uint64_t load_bytes(const uint8_t *from, uint32_t size)
{
    uint64_t bits = 0;
    for (uint32_t i = 0; i < size; i++)
        bits |= (uint64_t)from[i] << 8 * i;
    return bits;
}

TEAM void store_bytes(uint8_t *to, uint64_t bits, uint32_t size)
{
    for (uint32_t i = 0; i < size; i++)
        to[i] = (uint8_t)(bits >> 8 * i);
}

/* False if the value is no sample of this depth. */
TEAM bool to_sample(uint64_t bits, int32_t type, uint32_t depth, int32_t *sample)
{
    if (type_is_float(type)) {
        float single;
        double value;
        memcpy(&single, &bits, sizeof single);
        memcpy(&value, &bits, sizeof value);
        value = type == CUFLAC_F32 ? single : value;
        *sample = round_and_clip(value, full_scale(depth));
        return value == value; /* NOLINT(misc-redundant-expression): false for a NaN */
    }
    uint32_t spare = 32 - 8 * type_size(type), top = (uint32_t)bits << spare;
    uint32_t shift = type & CUFLAC_LEFT_JUSTIFIED ? 32 - depth : spare;
    *sample = (int32_t)top >> shift;
    return (uint32_t)*sample << shift == top && (*sample ^ *sample >> 31) >> (depth - 1) == 0;
}

/* The first value that is no sample is noted. It becomes silence, which the search can take. */
KERNEL void __launch_bounds__(TEAM_SIZE) import_kernel(const struct frames batch)
{
    const struct device_span span = batch.spans[blockIdx.x / SPAN_TEAMS];
    uint32_t depth = span.layout.format.depth, width = divide_up(depth, 8);
    FOR_EACH_VALUE (i, span) {
        int32_t sample;
        uint64_t bits = load_bytes(locate_value(&span, i), type_size(span.caller.type));
        if (!to_sample(bits, span.caller.type, depth, &sample)) {
            atomicMin(&batch.spans[blockIdx.x / SPAN_TEAMS].first_stray, i);
            sample = 0;
        }
        store_bytes(batch.pcm + span.pcm_offset + i * width, (uint32_t)sample, width);
    }
}

KERNEL void __launch_bounds__(TEAM_SIZE) export_kernel(const struct frames batch)
{
    const struct device_span span = batch.spans[blockIdx.x / SPAN_TEAMS];
    const uint8_t *pcm = batch.pcm + span.pcm_offset;
    uint32_t depth = span.layout.format.depth, width = divide_up(depth, 8);
    uint32_t ways = span.caller.is_mixed ? span.layout.format.channels : 1;
    double unit = unit_of(depth, ways);
    FOR_EACH_VALUE (i, span) {
        uint8_t *to = locate_value(&span, i);
        if (!to || i % ways != 0)
            continue;
        int64_t sum = 0;
        for (uint32_t way = 0; way < ways; way++)
            sum += load_sample(pcm + (i + way) * width, width);
        uint64_t bits = ways == 1 ? from_sample((int32_t)sum, span.caller.type, depth, unit)
                                  : from_sum((double)sum, span.caller.type, unit);
        store_bytes(to, bits, type_size(span.caller.type));
    }
}

#endif
