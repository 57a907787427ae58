/* Chooses between the pairs that left, right, mid and side can make. */
#ifndef CUFLAC_CODEC_PLAN_STEREO_H
#define CUFLAC_CODEC_PLAN_STEREO_H

#include "codec/plan/candidate.h"

PORTABLE uint32_t pair_bits(const struct candidate *candidates, uint32_t mode, bool estimated)
{
    const struct candidate *first = &candidates[coded_signal(mode, 0)];
    const struct candidate *second = &candidates[coded_signal(mode, 1)];
    return estimated ? first->fixed_estimate + second->fixed_estimate
                     : first->best.bits + second->best.bits;
}

PORTABLE uint32_t best_pair(const struct candidate *candidates, bool estimated)
{
    uint32_t best = CHANNELS_INDEPENDENT;
    for (uint32_t mode = best + 1; mode < CHANNEL_MODES; mode++)
        if (pair_bits(candidates, mode, estimated) < pair_bits(candidates, best, estimated))
            best = mode;
    return best;
}

/* Before the first pass there are only the fixed predictors' estimates to go by. */
PORTABLE bool drops_signals(const struct effort *effort, uint32_t pass)
{
    return pass == 0 ? effort->stereo == CUFLAC_STEREO_ESTIMATE : pass <= effort->passes;
}

/* Before a pass: ends the search of each signal whose pairs all trail the best too far. */
PORTABLE void drop_trailing_signals(struct candidate *candidates, const struct effort *effort,
                                    uint32_t pass)
{
    /* Estimates know nothing of overflows, which decide where the side needs 33 bits. */
    bool estimated = pass == 0;
    if (estimated && candidates[SIGNAL_SIDE].halved)
        return;

    uint32_t margin = estimated ? 0 : effort->stereo_margin;
    uint32_t best = best_pair(candidates, estimated);
    uint64_t limit = (uint64_t)pair_bits(candidates, best, estimated) * (1000 + margin) / 1000;
    uint32_t kept = 0;
    for (uint32_t mode = 0; mode < CHANNEL_MODES; mode++)
        if (mode == best || pair_bits(candidates, mode, estimated) < limit)
            kept |= 1U << coded_signal(mode, 0) | 1U << coded_signal(mode, 1);
    for (uint32_t signal = 0; signal < STEREO_SIGNALS; signal++)
        if (!(kept >> signal & 1))
            candidates[signal].active = false;
}

/* The channel mode of a searched block, which has `signals` candidates. */
PORTABLE uint32_t choose_mode(const struct candidate *candidates, uint32_t signals,
                              uint32_t channels)
{
    return signals > channels ? best_pair(candidates, false) : (uint32_t)CHANNELS_INDEPENDENT;
}

/* The bits of a searched block's subframes. */
PORTABLE uint32_t block_bits(const struct candidate *candidates, uint32_t signals,
                             uint32_t channels)
{
    uint32_t mode = choose_mode(candidates, signals, channels), bits = 0;
    for (uint32_t channel = 0; channel < channels; channel++)
        bits += candidates[coded_signal(mode, channel)].best.bits;
    return bits;
}

#endif
