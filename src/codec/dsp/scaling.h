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

#endif
