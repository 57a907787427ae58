/* Turns PCM into the public types of sample. */
#include "codec/pcm/convert.h"
#include "codec/pcm/value.h"

/* Each output is the mean of `ways` neighbouring values, and the next starts `step` values on. */
struct widening {
    uint32_t width, depth, ways, step;
    int32_t type;
};

SPECIALISED void widen_run(const uint8_t *restrict pcm, struct widening how, size_t count,
                           uint8_t *restrict to)
{
    double unit = unit_of(how.depth, how.ways);
    for (size_t i = 0; i < count; i++) {
        const uint8_t *from = pcm + i * how.step * how.width;
        int32_t first = load_value(from, how.width);
        double sum = first;
        for (uint32_t way = 1; way < how.ways; way++)
            sum += load_value(from + way * how.width, how.width);
        uint64_t bits = how.ways == 1 ? from_sample(first, how.type, how.depth, unit)
                                      : from_sum(sum, how.type, unit);
        store_value(to + i * type_size(how.type), bits, type_size(how.type));
    }
}

/* If `how` matches `usual`, does the work in a loop that is compiled for those constants. */
SPECIALISED bool widen_if(const uint8_t *pcm, struct widening how, struct widening usual,
                          size_t count, uint8_t *to)
{
    if (how.width != usual.width || how.ways != usual.ways || how.step != usual.step ||
        how.type != usual.type)
        return false;
    usual.depth = how.depth;
    widen_run(pcm, usual, count, to);
    return true;
}

SPECIALISED bool widen_usual(const uint8_t *pcm, struct widening how, uint32_t width, size_t count,
                             uint8_t *to)
{
    const int32_t left = CUFLAC_S32 + CUFLAC_LEFT_JUSTIFIED;
    return widen_if(pcm, how, (struct widening){width, 0, 1, 1, CUFLAC_F32}, count, to) ||
           widen_if(pcm, how, (struct widening){width, 0, 1, 2, CUFLAC_F32}, count, to) ||
           widen_if(pcm, how, (struct widening){width, 0, 2, 2, CUFLAC_F32}, count, to) ||
           widen_if(pcm, how, (struct widening){width, 0, 1, 1, CUFLAC_F64}, count, to) ||
           widen_if(pcm, how, (struct widening){width, 0, 1, 1, CUFLAC_S32}, count, to) ||
           widen_if(pcm, how, (struct widening){width, 0, 1, 1, left}, count, to);
}

static void widen(const uint8_t *pcm, const struct pcm_format *format, uint32_t ways, uint32_t step,
                  size_t count, int32_t type, uint8_t *to)
{
    struct widening how = {pcm_width(format), format->depth, ways, step, type};
    if (!widen_usual(pcm, how, 2, count, to) && !widen_usual(pcm, how, 3, count, to))
        widen_run(pcm, how, count, to);
}

void cf_widen_values(const uint8_t *pcm, const struct pcm_format *format, size_t count,
                     int32_t type, uint8_t *to)
{
    widen(pcm, format, 1, 1, count, type, to);
}

void cf_widen_channel(const uint8_t *pcm, const struct pcm_format *format, size_t count,
                      uint32_t channel, int32_t type, uint8_t *to)
{
    widen(pcm + (size_t)channel * pcm_width(format), format, 1, format->channels, count, type, to);
}

void cf_mix_channels(const uint8_t *pcm, const struct pcm_format *format, size_t count,
                     int32_t type, uint8_t *to)
{
    widen(pcm, format, format->channels, format->channels, count, type, to);
}
