/* The decoder's routines for its two ends: reading Rice codes, and writing PCM. */
#ifndef CUFLAC_CODEC_DSP_VECTOR_DECODE_H
#define CUFLAC_CODEC_DSP_VECTOR_DECODE_H

#include "base/bytes.h"
#include "codec/dsp/vector/vector.h"

/*
 * Finds codes in groups of `size`, keeps the 32 bits that each starts with, and returns how many.
 * It stops before a group that is over 56 bits, or has more zeros than read_codes takes. Each code
 * waits only for a count of zeros and one shift.
 */
INLINE uint32_t find_codes(struct bit_reader *reader, uint32_t parameter, uint32_t *starts,
                           uint32_t count, uint32_t size)
{
    const uint8_t *next = reader->data + reader->position / 8;
    const uint8_t *last = reader->data + reader->end / 8;
    uint64_t bits = load_be64(next) << reader->position % 8;
    uint64_t held = 56 - reader->position % 8;
    uint32_t least = size * (parameter + 1);
    uint64_t most = min_u32(least + min_u32(31 - parameter, 23), 56);
    /* Volatile, or the compiler gathers a group in a vector to store it, which is slower. */
    volatile uint32_t *to = starts, *end = starts + count / size * size;
    for (next += 7; to < end && next <= last; to += size) {
        uint64_t zeros = count_zeros(bits); /* need not wait for the refill: it is right, or 64 */
        bits |= load_be64(next) >> held;
        next += (held ^ 63) / 8;
        held |= 56;

        uint64_t used = least;
#pragma GCC unroll 5
        for (uint32_t i = 0; i < size; i++) {
            zeros = i > 0 ? count_zeros(bits) : zeros;
            to[i] = (uint32_t)(bits >> 32);
            bits <<= parameter + 1;
            __asm__("" : "+r"(bits)); /* keeps this shift beside the count, not behind it */
            bits <<= zeros & 63;
            used += zeros;
        }
        if (__builtin_expect(used > most, false))
            break;
        held -= used;
    }
    reader->position = 8 * (uint32_t)(next - reader->data) - (uint32_t)held;
    return (uint32_t)(to - starts);
}

/* A float holds the top 24 bits exactly, so its exponent counts up to 23 zeros. */
INLINE i32s read_codes(u32s starts, uint32_t parameter)
{
    floats top = __builtin_convertvector((i32s)(starts >> 8), floats);
    u32s zeros = (127 + 23 - ((u32s)top >> 23)) % 32;
    u32s folded = ((zeros - 1) << parameter) + (starts << zeros >> (31 - parameter));
    return (i32s)(folded >> 1 ^ -(folded & 1));
}

static void read_residual(struct bit_reader *reader, uint32_t parameter, int32_t *residual,
                          uint32_t count)
{
    for (uint32_t done = 0; done < count && !has_overrun(reader);) {
        uint32_t *starts = (uint32_t *)residual + done, left = count - done;
        uint32_t found = parameter <= 6    ? find_codes(reader, parameter, starts, left, 5)
                         : parameter <= 9  ? find_codes(reader, parameter, starts, left, 4)
                         : parameter <= 13 ? find_codes(reader, parameter, starts, left, 3)
                         : parameter <= 23 ? find_codes(reader, parameter, starts, left, 2)
                                           : 0;
        for (uint32_t i = 0; i < found; i += LANES)
            store(starts + i, read_codes((u32s)load(starts + i), parameter));
        done += found;
        for (uint32_t end = min_u32(done + 3, count); done < end; done++)
            residual[done] = read_rice(reader, parameter);
    }
}

/* 0 or 1 for a sample that fits, and otherwise more. */
INLINE u32s excess(i32s samples, uint32_t depth)
{
    return (u32s)(samples >> (depth - 1)) + 1;
}

/* Puts back the wasted bits. What does not fit is cut down, so that no later sum overflows. */
INLINE i32s load_full(const struct subframe *subframe, uint32_t index, u32s *excesses)
{
    i32s samples = load(subframe->values + index);
    *excesses |= excess(samples, subframe->depth);
    return (i32s)((u32s)samples << (32 - subframe->depth)) >>
           (32 - subframe->depth - subframe->wasted);
}

INLINE void interleave(const struct subframe *subframes, uint32_t channels, uint32_t count,
                       uint32_t width, uint8_t *restrict pcm)
{
    for (size_t channel = 0; channel < channels; channel++) {
        const int32_t *values = subframes[channel].values;
        for (size_t i = 0; i < count; i++)
            store_bottom(pcm + (i * channels + channel) * width, (uint32_t)values[i], width);
    }
}

/* Undoing the stereo coding of 31 or 32 bits needs more than a lane's 32 bits. */
static bool write_widest_stereo(uint32_t depth, const struct subframe *subframes, uint32_t stereo,
                                uint8_t *restrict pcm)
{
    const struct subframe pair[2] = {subframes[0], subframes[1]};
    bool fits = true;
    for (uint32_t i = 0; i < pair->samples; i++) {
        int64_t left = full_sample(&pair[0], i, &fits), right = full_sample(&pair[1], i, &fits);
        UNDO_STEREO(stereo, left, right);
        fits &= fits_depth(left, depth);
        fits &= fits_depth(right, depth);
        store_le64(pcm + 8 * (size_t)i, (uint64_t)right << 32 | (uint32_t)left);
    }
    return fits;
}

static bool write_pcm(const struct pcm_format *format, const struct subframe *subframes,
                      uint32_t stereo, uint8_t *pcm)
{
    uint32_t depth = format->depth, channels = format->channels, width = pcm_width(format);
    if (stereo && depth > 30)
        return write_widest_stereo(depth, subframes, stereo, pcm);

    uint32_t whole = subframes->samples / (2 * LANES) * 2 * LANES;
    u32s excesses = {0};
    if (channels == 1 && width == 2) {
        const struct subframe only = subframes[0];
        for (uint32_t i = 0; i < whole; i += 2 * LANES) {
            i32s early = load_full(&only, i, &excesses);
            store(pcm + 2 * i, pack(early, load_full(&only, i + LANES, &excesses)));
        }
    } else if (channels == 2) {
        const struct subframe first = subframes[0], second = subframes[1];
        for (uint32_t i = 0; i < whole; i += LANES) {
            i32s left = load_full(&first, i, &excesses), right = load_full(&second, i, &excesses);
            UNDO_STEREO(stereo, left, right);
            excesses |= excess(left, depth) | excess(right, depth);
            if (width == 2) {
                store(pcm + 4 * i, (i32s)((u32s)right << 16) | (left & 0xFFFF));
            } else {
                store(first.values + i, left);
                store(second.values + i, right);
            }
        }
    } else {
        for (const struct subframe *subframe = subframes; subframe < subframes + channels;
             subframe++)
            for (uint32_t i = 0; i < whole; i += LANES)
                store(subframe->values + i, load_full(subframe, i, &excesses));
    }
    if (width == 1)
        interleave(subframes, channels, whole, 1, pcm);
    else if (width == 3)
        interleave(subframes, channels, whole, 3, pcm);
    else if (width == 4)
        interleave(subframes, channels, whole, 4, pcm);
    else if (channels > 2)
        interleave(subframes, channels, whole, 2, pcm);

    bool fits = (uint32_t)or_lanes((i32s)excesses) <= 1;
    for (uint32_t i = whole; i < subframes->samples; i++)
        fits &= write_instant(format, subframes, stereo, i, pcm);
    return fits;
}

static uint64_t checksum(const uint8_t *data, uint32_t size)
{
    uint32_t words = size / 4, whole = words / LANES * LANES;
    u32s factors = (2 * (u32s)lane_numbers() + 1) * CHECKSUM_FACTOR;
    u64s sums = {0};
    for (size_t i = 0; i < whole; i += LANES, factors += 2 * LANES * CHECKSUM_FACTOR) {
        fetch_ahead(data + 4 * i);
        u64s pairs = (u64s)load(data + 4 * i);
        sums += multiply_even_unsigned((u32s)pairs, factors) +
                multiply_even_unsigned((u32s)(pairs >> 32), (u32s)((u64s)factors >> 32));
    }
    uint64_t sum = total(sums) + checksum_tail(data, size);
    for (uint32_t i = whole; i < words; i++)
        sum += checksum_term(load_le32(data + 4 * (size_t)i), i);
    return sum;
}

#endif
