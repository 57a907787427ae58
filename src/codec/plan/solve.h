/* From normal equations to predictors: the order, the shift and the whole coefficients. */
#ifndef CUFLAC_CODEC_PLAN_SOLVE_H
#define CUFLAC_CODEC_PLAN_SOLVE_H

#include "codec/plan/lattice.h"

enum {
    MIN_PRECISION = 2,
    TYPICAL_PRECISION = 8 /* what one more coefficient is taken to cost before any is rounded */
};

/* A pass's number: 0 solves the autocorrelation, and each later one weighted covariances. */
PORTABLE bool pass_reduces(const struct effort *effort, uint32_t pass)
{
    return effort->reduction != 0 && pass >= effort->passes;
}

/* The doubles that solve_predictors needs: the normal equations, two vectors, and a basis. */
PORTABLE uint32_t solver_size(uint32_t order, bool reduces)
{
    return normal_size(order) + 2 * order + (reduces ? divide_up(order * order, 2) : 0);
}

/* What a subframe costs, up to a constant, is modelled from its weighted squared error. */
struct cost_model {
    double half_samples;
    double floor; /* the error of the residual's own rounding, which no predictor removes */
    double error; /* of the exact solution at the chosen order, with the floor */
};

PORTABLE double modelled_bits(const struct cost_model *model, double error)
{
    return model->half_samples * log_two(error);
}

/*
 * Each order buys a smaller error with one coefficient, and one sample stored in full. `spare` has
 * 2 * solved values.
 */
GROUP uint32_t choose_order(const struct candidate *candidate, const double *rows, uint32_t solved,
                            struct cost_model *model, double *spare)
{
    double *errors = spare, *bits = spare + solved;
    const double *target = rows + triangle(candidate->max_order);
    double error = target[candidate->max_order];
    double unit = target[candidate->max_order + 1];
    model->half_samples = candidate->samples / 2.0;
    model->floor = unit / 8;
    for (uint32_t i = 0; TEAM_LEADER && i < solved; i++) {
        error -= target[i] * target[i] * rows[triangle(i) + i];
        errors[i] = (error > 0 ? error : 0) + model->floor;
    }
    GROUP_SYNC();

    double residual_bits = log_two(errors[solved - 1] / unit) / 2 + 2;
    double extra_bits = candidate->depth - residual_bits;
    double order_bits = TYPICAL_PRECISION + (extra_bits > 0 ? extra_bits : 0);
    FOR_EACH_THREAD (i, solved)
        bits[i] = modelled_bits(model, errors[i]) + i * order_bits;
    GROUP_SYNC();
    uint32_t best = 0;
    for (uint32_t i = 1; i < solved; i++)
        best = bits[i] < bits[best] ? i : best;
    model->error = errors[best];
    return best + 1;
}

/* The bits that the coefficients need, or more than MAX_PRECISION. Not a number needs more too. */
PORTABLE uint32_t needed_precision(const double *coefficients, uint32_t order)
{
    uint32_t magnitudes = 0;
    for (uint32_t i = 0; i < order; i++) {
        if (!(coefficients[i] >= INT16_MIN && coefficients[i] <= INT16_MAX))
            return MAX_PRECISION + 1;
        int32_t coefficient = (int32_t)coefficients[i];
        magnitudes |= (uint32_t)(coefficient ^ coefficient >> 31);
    }
    return max_u32(bit_length(magnitudes) + 1, MIN_PRECISION);
}

/* The modelled bits of a candidate's trials, in rising order. */
struct ranking {
    uint32_t count, wanted;
    double scores[MAX_FINALISTS];
};

/* Puts a rounding among the trials, if it ranks. */
GROUP void add_trial(struct predictor *trials, struct ranking *ranking, double score,
                     const double *coefficients, uint32_t order, uint32_t shift, uint32_t precision)
{
    uint32_t place = ranking->count;
    while (place > 0 && score < ranking->scores[place - 1])
        place--;
    if (place >= ranking->wanted)
        return;
    ranking->count = min_u32(ranking->count + 1, ranking->wanted);
    for (uint32_t i = ranking->count - 1; i > place; i--) {
        copy_predictor(&trials[i], &trials[i - 1]);
        ranking->scores[i] = ranking->scores[i - 1];
    }

    ranking->scores[place] = score;
    struct predictor *trial = &trials[place];
    while (order > 1 && coefficients[order - 1] == 0)
        order--;
    FOR_EACH_THREAD (i, MAX_ORDER)
        trial->coefficients[i] = (int16_t)(i < order ? coefficients[i] : 0);
    if (TEAM_LEADER) {
        trial->order = (uint8_t)order;
        trial->shift = (uint8_t)shift;
        trial->precision = (uint8_t)precision;
    }
}

/* The shift at which one more bit in each coefficient no longer pays, on average. */
PORTABLE uint32_t likely_shift(const struct lattice *lattice, const struct cost_model *model)
{
    double lengths = 0;
    for (uint32_t i = 0; i < lattice->order; i++)
        lengths += lattice->rows[triangle(i) + i];
    double loss = model->half_samples * lengths / (12 * model->error);
    double shift = log_two(1 + loss / lattice->order) / 2;
    return shift < MAX_SHIFT ? (uint32_t)shift : (uint32_t)MAX_SHIFT;
}

/*
 * Replaces the candidate's trials. `work` has solver_size doubles, and starts with the normal
 * equations. There may be no trial: a signal can be all zero under the window.
 */
GROUP void solve_predictors(struct candidate *candidate, uint32_t stream_depth,
                            const struct effort *effort, uint32_t pass, double *work)
{
    uint32_t max_order = candidate->max_order;
    double *spare = work + normal_size(max_order);
    double *coefficients = spare + max_order;
    if (TEAM_LEADER)
        candidate->trial_count = 0;
    uint32_t solved = pass == 0 ? factor_autocorrelation(work, max_order, spare)
                                : factor_normal(work, max_order, spare);
    if (solved == 0)
        return;

    struct cost_model model;
    uint32_t order = choose_order(candidate, work, solved, &model, spare);
    struct lattice lattice = {order, work, work + triangle(max_order), NULL, spare};
    if (pass_reduces(effort, pass))
        reduce_lattice(&lattice, (float *)(coefficients + max_order), effort->reduction / 100.0);

    /* Rounding is a matter of luck, so a pass that may be the last tries more shifts. */
    uint32_t limit = precision_limit(stream_depth, candidate->depth, order);
    limit = min_u32(limit, effort->max_precision);
    uint32_t wanted = pass >= effort->passes ? effort->finalists : 1;
    uint32_t tries = wanted + (pass_reduces(effort, pass) ? 2 : 0);
    struct ranking ranking = {0, wanted, {0}};
    uint32_t top = min_u32(likely_shift(&lattice, &model) + 1 + (wanted > 1), MAX_SHIFT);
    for (uint32_t shift = top + 1; shift-- > 0 && tries > 0;) {
        double error = round_to_lattice(&lattice, power_of_two((int32_t)shift), coefficients);
        uint32_t precision = needed_precision(coefficients, order);
        if (precision > limit)
            continue;
        tries--;
        double score = modelled_bits(&model, model.error + error) + order * precision;
        add_trial(candidate->trials, &ranking, score, coefficients, order, shift, precision);
    }
    if (TEAM_LEADER)
        candidate->trial_count = (uint8_t)ranking.count;
}

#endif
