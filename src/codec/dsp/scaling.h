/* The public types of sample, and the arithmetic that turns floats into integers and back. */
#ifndef CUFLAC_CODEC_DSP_SCALING_H
#define CUFLAC_CODEC_DSP_SCALING_H

#include "codec/plan/portable.h"
#include "cuflac.h"

PORTABLE bool type_is_float(int32_t type)
{
    return type == CUFLAC_F32 || type == CUFLAC_F64;
}

PORTABLE uint32_t type_size(int32_t type)
{
    return (uint32_t)type % 16;
}

/* What a float of 1.0 stands for. */
PORTABLE double full_scale(uint32_t depth)
{
    return (double)(1U << (depth - 1));
}

/* A double holds each scaled float exactly, so there is just the one rounding. */
PORTABLE int32_t round_and_clip(double value, double scale)
{
    value *= scale;
    value = value > -scale ? value : -scale;
    /* A sum this large has no fraction left, and has the integer in its low bits. */
    value = (value < scale - 1 ? value : scale - 1) + 6755399441055744.0;
    int32_t sample;
    memcpy(&sample, &value, sizeof sample);
    return sample;
}

/* What a float is for each step of a sum of `ways` samples, which is to become their mean. */
PORTABLE double unit_of(uint32_t depth, uint32_t ways)
{
    return 1 / (full_scale(depth) * ways);
}

/* The bits of the float of this type that a sum of samples comes to. */
PORTABLE uint64_t from_sum(double sum, int32_t type, double unit)
{
    double value = sum * unit;
    float single = (float)value;
    uint32_t single_bits;
    uint64_t bits;
    memcpy(&single_bits, &single, sizeof single);
    memcpy(&bits, &value, sizeof value);
    return type == CUFLAC_F32 ? single_bits : bits;
}

/* The bits of a sample in any type. CUFLAC_F32 needs no doubles, as `unit` is a power of two. */
PORTABLE uint64_t from_sample(int32_t sample, int32_t type, uint32_t depth, double unit)
{
    if (type == CUFLAC_F64)
        return from_sum(sample, type, unit);
    float single = (float)sample * (float)unit;
    uint32_t bits;
    memcpy(&bits, &single, sizeof single);
    uint32_t shift = type & CUFLAC_LEFT_JUSTIFIED ? 8 * type_size(type) - depth : 0;
    return type == CUFLAC_F32 ? bits : (uint32_t)sample << shift;
}

#endif
