/*
 * Packs subframes, with a team for each. One kernel measures them, so that every frame and subframe
 * can be given its place. A second then writes them, each thread from a bit position of its own.
 */
#ifndef CUFLAC_CUDA_PACK_CUH
#define CUFLAC_CUDA_PACK_CUH

#include "codec/frame/headers.h"
#include "cuda/residual.cuh"
#include "cuda/team.cuh"

/* ORs bits into zeros, a word at a time, so that neighbours can share a word. */
struct word_writer {
    uint32_t *words;
    uint32_t position, word;
};

TEAM struct word_writer writer_at(uint8_t *data, uint32_t position)
{
    struct word_writer writer = {(uint32_t *)data, position, 0};
    return writer;
}

TEAM void flush_word(struct word_writer *writer)
{
    if (writer->word != 0)
        atomicOr(writer->words + writer->position / 32, big_endian(writer->word));
    writer->word = 0;
}

TEAM void put_zeros(struct word_writer *writer, uint32_t count)
{
    if (writer->position % 32 + count >= 32)
        flush_word(writer);
    writer->position += count;
}

/* `value` has at most `count` bits, of which there are 1 to 32. */
TEAM void put_word_bits(struct word_writer *writer, uint32_t value, uint32_t count)
{
    uint64_t placed = (uint64_t)value << (64 - count - writer->position % 32);
    writer->word |= (uint32_t)(placed >> 32);
    put_zeros(writer, count);
    writer->word |= (uint32_t)placed;
}

/* One field of up to 33 bits, in two's complement. */
TEAM void put_field(uint8_t *data, uint32_t position, int64_t value, uint32_t count)
{
    struct word_writer writer = writer_at(data, position);
    put_word_bits(&writer, (uint32_t)(value >> (count - 1)) & 1, 1);
    if (count > 1)
        put_word_bits(&writer, (uint32_t)value & ~0U >> (33 - count), count - 1);
    flush_word(&writer);
}

struct packing {
    struct tile tile;
    struct prediction prediction;
    struct subframe_plan plan;
    uint32_t parameter_bits;
};

/* The subframe that this team packs. */
struct packed {
    const struct device_frame *frame;
    struct signal signal;
    uint32_t depth; /* without the wasted bits */
};

TEAM struct packed start_packing(struct packing *work, const struct frames *batch)
{
    uint32_t number = blockIdx.x / batch->channels;
    const struct subframe_plan *plan = &batch->plans[blockIdx.x];
    const struct device_frame *frame = &batch->frames[number];
    const struct pcm_format *format = &batch->spans[frame->span].layout.format;
    uint32_t signal = coded_signal(batch->outcomes[number].mode, blockIdx.x % batch->channels);
    struct packed packed = {
        frame, signal_in(format, batch->pcm + frame->pcm_offset, signal, frame->size.samples),
        signal_depth(format, signal) - plan->wasted};

    FOR_EACH_THREAD (i, sizeof *plan)
        ((uint8_t *)&work->plan)[i] = ((const uint8_t *)plan)[i];
    if (TEAM_LEADER)
        work->parameter_bits = 4;
    TEAM_SYNC();
    if (plan->type >= SUBFRAME_FIXED) {
        FOR_EACH_THREAD (i, 1U << plan->partition_order)
            if (work->plan.rice[i] > MAX_SHORT_RICE)
                atomicOr(&work->parameter_bits, 1);
        start_prediction(&work->prediction, &plan->predictor, packed.depth - 1,
                         packed.depth > FULL_SIDE_BITS);
    }
    return packed;
}

/*
 * Returns the bits of the thread's run of a tile, with the parameters of the partitions that start
 * in it. Writes them too, if there is a writer.
 */
TEAM uint32_t code_run(const struct packing *work, const uint32_t folded[RUN], uint32_t samples,
                       uint32_t start, struct word_writer *writer)
{
    uint32_t order = work->plan.predictor.order, length = samples >> work->plan.partition_order;
    uint32_t first = run_position(start), from = max_u32(first, order), bits = 0;
    if (from >= samples)
        return 0;
    uint32_t partition = from / length, parameter = work->plan.rice[partition];
    uint32_t boundary = max_u32(partition * length, order);
    if (boundary < from)
        boundary = ++partition * length;

    UNROLL
    for (uint32_t i = 0; i < RUN; i++) {
        uint32_t index = first + i;
        if (index < from || index >= samples)
            continue;
        if (index == boundary) {
            parameter = work->plan.rice[partition];
            boundary = ++partition * length;
            bits += work->parameter_bits;
            if (writer)
                put_word_bits(writer, parameter, work->parameter_bits);
        }
        uint32_t zeros = folded[i] >> parameter, stop = 1U << parameter;
        bits += zeros + 1 + parameter;
        if (writer) {
            put_zeros(writer, zeros);
            put_word_bits(writer, stop | (folded[i] & (stop - 1)), parameter + 1);
        }
    }
    return bits;
}

/* Returns the bit position that follows the partitions. Writes them too, unless `data` is null. */
TEAM uint32_t code_partitions(struct packing *work, const struct signal *signal, uint8_t *data,
                              uint32_t position)
{
    for (uint32_t start = 0; start < signal->samples; start += TILE) {
        uint32_t folded[RUN];
        load_tile(&work->tile, signal, start, work->plan.wasted);
        predict_run(&work->prediction, &work->tile, signal, start, folded);
        uint32_t bits = code_run(work, folded, signal->samples, start, NULL);
        if (data) {
            struct word_writer writer = writer_at(data, position + sum_of_earlier(bits));
            code_run(work, folded, signal->samples, start, &writer);
            flush_word(&writer);
        }
        position += team_sum(bits);
    }
    return position;
}

/* Replaces each plan's estimated bits with the exact ones. The subframe becomes verbatim if that is
 * no larger. */
KERNEL void ONE_WARP measure_kernel(const struct frames batch)
{
    __shared__ struct packing work;
    struct packed packed = start_packing(&work, &batch);
    uint32_t wasted = work.plan.wasted, samples = packed.signal.samples, bits = UINT32_MAX;
    if (work.plan.type == SUBFRAME_CONSTANT)
        return;
    if (work.plan.type != SUBFRAME_VERBATIM)
        bits = code_partitions(&work, &packed.signal, NULL,
                               predictor_bits(&work.plan.predictor, packed.depth, wasted) + 2 + 4);

    struct subframe_plan *plan = &batch.plans[blockIdx.x];
    bool pays = bits < verbatim_price(batch.no_verbatim, packed.depth, wasted, samples);
    TEAM_SYNC();
    if (TEAM_LEADER) {
        plan->bits = pays ? bits : verbatim_price(false, packed.depth, wasted, samples);
        plan->type = pays ? plan->type : (uint8_t)SUBFRAME_VERBATIM;
    }
}

/* Where the team's subframe starts. */
TEAM uint32_t subframe_position(const struct frames *batch, const struct device_frame *frame)
{
    uint32_t position = 8 * (frame->data_offset + frame->header_size);
    for (uint32_t i = blockIdx.x - blockIdx.x % batch->channels; i < blockIdx.x; i++)
        position += batch->plans[i].bits;
    return position;
}

KERNEL void ONE_WARP pack_kernel(const struct frames batch)
{
    __shared__ struct packing work;
    struct packed packed = start_packing(&work, &batch);
    const struct subframe_plan *plan = &work.plan;
    const struct predictor *predictor = &plan->predictor;
    uint32_t position = subframe_position(&batch, packed.frame), wasted = plan->wasted;
    if (TEAM_LEADER) {
        put_field(batch.data, position, subframe_header(plan->type, predictor->order, wasted), 8);
        if (wasted != 0)
            put_field(batch.data, position + 8, 1, wasted);
    }
    position += 8 + wasted;

    uint32_t stored = plan->type == SUBFRAME_CONSTANT   ? 1
                      : plan->type == SUBFRAME_VERBATIM ? packed.signal.samples
                                                        : predictor->order;
    FOR_EACH_THREAD (i, stored)
        put_field(batch.data, position + i * packed.depth, any_sample(&packed.signal, i) >> wasted,
                  packed.depth);
    position += stored * packed.depth;
    if (plan->type < SUBFRAME_FIXED)
        return;

    if (plan->type == SUBFRAME_LPC) {
        uint32_t precision = predictor->precision;
        if (TEAM_LEADER)
            put_field(batch.data, position, (precision - 1) << 5 | predictor->shift, 4 + 5);
        FOR_EACH_THREAD (i, predictor->order)
            put_field(batch.data, position + 4 + 5 + i * precision, predictor->coefficients[i],
                      precision);
        position += 4 + 5 + predictor->order * precision;
    }
    TEAM_SYNC();
    if (TEAM_LEADER)
        put_field(batch.data, position, (work.parameter_bits - 4) << 4 | plan->partition_order,
                  2 + 4);
    code_partitions(&work, &packed.signal, batch.data, position + 2 + 4);
}

#endif
