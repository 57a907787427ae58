/* The kernels that compare candidates and blocks. */
#ifndef CUFLAC_CUDA_CHOOSE_CUH
#define CUFLAC_CUDA_CHOOSE_CUH

#include "codec/plan/bitrate.h"
#include "codec/plan/triage.h"
#include "cuda/team.cuh"

/* Before a pass, a thread for each stereo block drops the signals that can no longer win. */
KERNEL void drop_kernel(const struct round round)
{
    uint32_t block = thread_number();
    if (block < round.count)
        drop_trailing_signals(round.candidates + block * STEREO_SIGNALS, &round.effort, round.pass);
}

/* A team for each block: gathers its plans for the host. */
KERNEL void plan_kernel(const struct round round)
{
    uint32_t channels = round.params.format.channels;
    const struct candidate *candidates = round.candidates + blockIdx.x * round.signals;
    uint32_t mode = choose_mode(candidates, round.signals, channels);
    if (TEAM_LEADER) {
        struct outcome outcome = {mode, 0};
        for (uint32_t i = 0; i < round.signals; i++)
            outcome.under_review |= is_under_review(&candidates[i]);
        round.outcomes[blockIdx.x] = outcome;
    }
    for (uint32_t channel = 0; channel < channels; channel++) {
        const uint8_t *from = (const uint8_t *)&candidates[coded_signal(mode, channel)].best;
        uint8_t *to = (uint8_t *)&round.subframes[blockIdx.x * channels + channel];
        FOR_EACH_THREAD (i, sizeof(struct subframe_plan))
            to[i] = from[i];
    }
    TEAM_SYNC();
    struct block block = round.blocks[blockIdx.x];
    struct frame_plan frame = {block.samples, mode};
    if (round.params.limit_min_bitrate && TEAM_LEADER)
        raise_to_min_bitrate(&round.params.format, round.pcm + block.offset, frame,
                             &round.subframes[blockIdx.x * channels]);
}

/* A thread for each proposed block: notes what it costs. */
KERNEL void note_cost_kernel(const struct round round)
{
    uint32_t block = thread_number();
    if (block < round.count)
        round.costs[block] = block_bits(round.candidates + block * round.signals, round.signals,
                                        round.params.format.channels);
}

#endif
