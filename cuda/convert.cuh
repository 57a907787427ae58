/*
 * Moves audio between a caller's array in the GPU's memory and a batch's PCM. SPAN_TEAMS teams
 * share each span, with a thread for each value. They go byte by byte, so an array needs no
 * alignment.
 */
#ifndef CUFLAC_CUDA_CONVERT_CUH
#define CUFLAC_CUDA_CONVERT_CUH

#include "codec/dsp/scaling.h"
#include "cuda/team.cuh"

#define FOR_EACH_VALUE(i, span)                                                                    \
    for (uint32_t i = blockIdx.x % SPAN_TEAMS * TEAM_SIZE + threadIdx.x;                           \
         (i) < (span).caller_values; (i) += SPAN_TEAMS * TEAM_SIZE)

TEAM uint8_t *locate_value(const struct device_span *span, uint32_t index)
{
    uint32_t channels = span->layout.format.channels;
    return span->caller.address + index / channels * span->caller.sample_stride +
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

TEAM uint64_t from_sample(int32_t sample, int32_t type, uint32_t depth, double unit)
{
    uint64_t bits = 0;
    if (type == CUFLAC_F32) {
        float single = (float)sample * (float)unit;
        memcpy(&bits, &single, sizeof single);
    } else if (type == CUFLAC_F64) {
        double value = sample * unit;
        memcpy(&bits, &value, sizeof value);
    } else {
        bits = (uint32_t)sample << (type & CUFLAC_LEFT_JUSTIFIED ? 8 * type_size(type) - depth : 0);
    }
    return bits;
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
    uint32_t depth = span.layout.format.depth, width = divide_up(depth, 8), spare = 32 - 8 * width;
    double unit = power_of_two(1 - (int32_t)depth);
    FOR_EACH_VALUE (i, span) {
        uint32_t bits = (uint32_t)load_bytes(batch.pcm + span.pcm_offset + i * width, width);
        int32_t sample = (int32_t)(bits << spare) >> spare;
        store_bytes(locate_value(&span, i), from_sample(sample, span.caller.type, depth, unit),
                    type_size(span.caller.type));
    }
}

#endif
