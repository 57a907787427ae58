/* The routines in plain C: what runs on any processor, and what the others are tested against. */
#include "base/bytes.h"
#include "codec/dsp/crc16.h"
#include "codec/dsp/dsp.h"
#include "codec/dsp/md5_rounds.h"
#include "codec/loudness/piece.h"

static inline __attribute__((always_inline)) struct survey
load_with_width(const uint8_t *pcm, uint32_t width, uint32_t channels, uint32_t signal,
                uint32_t shift, uint32_t count, int32_t *samples)
{
    struct survey survey = {0};
    for (uint32_t i = 0; i < count; i++, pcm += width * channels) {
        int64_t sample = signal_sample(pcm, width, channels, signal);
        survey_add(&survey, sample);
        samples[i] = (int32_t)(sample >> shift);
    }
    return survey;
}

static struct survey load_signal(const uint8_t *pcm, const struct pcm_format *format,
                                 uint32_t signal, uint32_t shift, uint32_t count, int32_t *samples)
{
    switch (pcm_width(format)) {
    case 1:
        return load_with_width(pcm, 1, format->channels, signal, shift, count, samples);
    case 2:
        return load_with_width(pcm, 2, format->channels, signal, shift, count, samples);
    case 3:
        return load_with_width(pcm, 3, format->channels, signal, shift, count, samples);
    default:
        return load_with_width(pcm, 4, format->channels, signal, shift, count, samples);
    }
}

static void narrow(const int32_t *samples, uint32_t count, int16_t *narrowed)
{
    for (uint32_t i = 0; i < count; i++)
        narrowed[i] = (int16_t)samples[i];
}

static void fixed_sums(const int32_t *samples, uint32_t count, uint32_t magnitude,
                       uint64_t sums[MAX_FIXED_ORDER + 1])
{
    (void)magnitude;
    memset(sums, 0, (MAX_FIXED_ORDER + 1) * sizeof *sums);
    for (uint32_t start = MAX_FIXED_ORDER; start < count; start += 8) {
        uint32_t run[MAX_FIXED_ORDER + 1] = {0};
        for (uint32_t i = start; i < min_u32(start + 8, count); i++)
            add_fixed_residuals(samples + i, run);
        for (uint32_t order = 0; order <= MAX_FIXED_ORDER; order++)
            sums[order] += run[order];
    }
}

static void window(const int32_t *samples, const struct window *window, int32_t *windowed)
{
    struct window shape = *window;
    for (uint32_t i = 0; i < shape.samples; i++)
        windowed[i] = apply_window(&shape, window_rise(&shape, i), samples[i]);
}

static void lags_narrow(const int16_t *x, uint32_t count, uint32_t order, int64_t *sums)
{
    for (uint32_t lag = 0; lag <= order; lag++) {
        const int16_t *earlier = x - lag;
        int64_t sum = 0;
        for (uint32_t i = 0; i < count; i++)
            sum += x[i] * earlier[i];
        sums[lag] = sum;
    }
}

static void lags_wide(const int32_t *x, uint32_t count, uint32_t order, int64_t *sums)
{
    for (uint32_t lag = 0; lag <= order; lag++) {
        const int32_t *earlier = x - lag;
        int64_t sum = 0;
        for (uint32_t i = 0; i < count; i++)
            sum += (int64_t)x[i] * earlier[i];
        sums[lag] = sum;
    }
}

/* One coefficient at a time over all samples, which compilers can vectorise. */
static void residual_narrow(const int16_t *x, uint32_t count, const struct predictor *predictor,
                            int32_t *residual)
{
    uint32_t order = predictor->order, shift = predictor->shift;
    for (size_t i = order; i < count; i++)
        residual[i] = 0;
    for (uint32_t j = 0; j < order; j++) {
        int16_t coefficient = predictor->coefficients[j];
        for (size_t i = order; i < count; i++)
            residual[i] += coefficient * x[i - 1 - j];
    }
    for (size_t i = order; i < count; i++)
        residual[i] = x[i] - (residual[i] >> shift);
}

static bool residual_wide(const int32_t *x, uint32_t count, const struct predictor *predictor,
                          int32_t *residual)
{
    for (uint32_t i = predictor->order; i < count; i++) {
        int64_t value = residual_at(x + i, predictor);
        if (!is_legal_residual(value))
            return false;
        residual[i] = (int32_t)value;
    }
    return true;
}

static void sum_cells(const int32_t *residual, uint32_t length, uint32_t cells, uint32_t shift,
                      uint64_t *sums)
{
    for (uint32_t cell = 0; cell < cells; cell++, residual += length) {
        uint64_t sum = 0;
        for (uint32_t i = 0; i < length; i++)
            sum += fold(residual[i]) >> shift;
        sums[cell] = sum;
    }
}

static void peaks(const int32_t *residual, uint32_t count, uint32_t length, uint32_t *peaks)
{
    for (uint32_t start = 0; start < count; start += length) {
        uint32_t peak = 0;
        for (uint32_t i = start; i < min_u32(start + length, count); i++)
            peak = max_u32(peak, fold(residual[i]));
        *peaks++ = peak;
    }
}

static void put_residual(struct bit_writer *writer, const int32_t *residual, uint32_t count,
                         uint32_t parameter)
{
    struct bit_writer local = *writer;
    for (uint32_t i = 0; i < count; i++)
        put_rice(&local, fold(residual[i]), parameter);
    *writer = local;
}

/*
 * The remainder by x^15 + x + 1, under which x^15 is x + 1 and x^30 is its square. Then the
 * polynomial's other factor, x + 1, asks for the message's parity.
 */
static uint32_t crc16_add_eight(uint32_t crc, uint64_t bytes)
{
    uint64_t message = (uint64_t)crc << 48 ^ bytes, high = message >> 30;
    uint64_t rest = (message & 0x3FFFFFFF) ^ high ^ high << 2;
    rest = rest << 1 ^ rest << 2; /* times x^16 */
    for (int i = 0; i < 2; i++)
        rest = (rest & 0x7FFF) ^ rest >> 15 ^ rest >> 15 << 1;
    return (uint32_t)rest ^ (uint32_t)__builtin_parityll(rest ^ message) * 0x8003;
}

static uint16_t crc16(const uint8_t *data, size_t size)
{
    uint32_t crc = 0;
    for (; size >= 8; size -= 8, data += 8)
        crc = crc16_add_eight(crc, load_be64(data));
    for (size_t i = 0; i < size; i++)
        crc = crc16_add(crc, data[i]);
    return (uint16_t)crc;
}

#define SETTLE(value) __asm__("" : "+r"(value))

static void md5_blocks(uint32_t *const states[], const uint8_t *const data[], size_t blocks)
{
    uint32_t state[4], words[16];
    memcpy(state, states[0], sizeof state);
    for (const uint8_t *block = data[0]; blocks-- > 0; block += MD5_BLOCK) {
        __builtin_prefetch(block + 8 * MD5_BLOCK);
        memcpy(words, block, sizeof words);
        MD5_BLOCK_ROUNDS(uint32_t, state, words, SETTLE);
    }
    memcpy(states[0], state, sizeof state);
}

static uint64_t checksum(const uint8_t *data, uint32_t size)
{
    uint64_t sum = checksum_tail(data, size);
    for (uint32_t i = 0, word; i < size / 4; i++) {
        memcpy(&word, data + 4 * (size_t)i, sizeof word);
        sum += checksum_term(word, i);
    }
    return sum;
}

static void read_residual(struct bit_reader *reader, uint32_t parameter, int32_t *residual,
                          uint32_t count)
{
    struct bit_reader local = *reader;
    for (uint32_t i = 0; i < count && !has_overrun(&local); i++)
        residual[i] = read_rice(&local, parameter);
    *reader = local;
}

static void restore(const struct subframe *subframes, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        struct subframe local = subframes[i];
        restore_samples(&local, local.samples);
    }
}

static bool write_pcm(const struct pcm_format *format, const struct subframe *subframes,
                      uint32_t stereo, uint8_t *restrict pcm)
{
    bool fits = true;
    for (uint32_t i = 0; i < subframes->samples; i++)
        fits &= write_instant(format, subframes, stereo, i, pcm);
    return fits;
}

static void weigh(const struct weighting *weighting, const int32_t *const samples[],
                  struct piece pieces[])
{
    *pieces = weigh_piece(weighting, (const uint8_t *)*samples, sizeof **samples, sizeof **samples);
}

const struct dsp cf_dsp_c = {
    .load_signal = load_signal,
    .narrow = narrow,
    .fixed_sums = fixed_sums,
    .window = window,
    .lags_narrow = lags_narrow,
    .lags_wide = lags_wide,
    .residual_narrow = residual_narrow,
    .residual_wide = residual_wide,
    .sum_cells = sum_cells,
    .peaks = peaks,
    .put_residual = put_residual,
    .crc16 = crc16,
    .md5_blocks = md5_blocks,
    .md5_alone = md5_blocks,
    .checksum = checksum,
    .read_residual = read_residual,
    .restore = restore,
    .write_pcm = write_pcm,
    .weigh = weigh,
    .lanes = 1,
};
