/* Tries more predictors on one candidate than any level does, and works around their overflows. */
#include "search/subframe.h"

enum {
    DAMPING_STEPS = 6
};

static void try_fixed(struct subframe_search *search, struct candidate *candidate,
                      struct signal_memory *memory)
{
    for (uint32_t order = 0; order <= min_u32(MAX_FIXED_ORDER, candidate->samples - 1); order++) {
        struct predictor fixed;
        make_fixed_predictor(&fixed, order);
        cf_subframe_try(search, candidate, memory, &fixed);
    }
}

/* No residual may be -2^31, so such a sample rules out order 0. The next thing to it may pass. */
static void try_faint(struct subframe_search *search, struct candidate *candidate,
                      struct signal_memory *memory)
{
    struct predictor faint = {.order = 1, .shift = MAX_SHIFT, .precision = MIN_PRECISION};
    for (int sign = 1; sign >= -1; sign -= 2) {
        faint.coefficients[0] = (int16_t)sign;
        cf_subframe_try(search, candidate, memory, &faint);
    }
}

/* A predictor that overflows at a steep edge may pass if its older taps are weakened. */
static void try_damped(struct subframe_search *search, struct candidate *candidate,
                       struct signal_memory *memory)
{
    struct predictor damped = candidate->trials[0];
    for (uint32_t step = 0; step < DAMPING_STEPS; step++) {
        double gain = 1;
        for (uint32_t i = 0; i < damped.order; i++) {
            gain *= 15.0 / 16;
            damped.coefficients[i] = (int16_t)nearest(damped.coefficients[i] * gain);
        }
        if (cf_subframe_try(search, candidate, memory, &damped))
            return;
    }
}

/* A shorter predictor may round better than the cost model expects, or not overflow. */
static void try_falling_orders(struct subframe_search *search, struct candidate *candidate,
                               struct signal_memory *memory)
{
    for (; candidate->max_order > 0; candidate->max_order /= 2) {
        candidate->active = true;
        for (uint32_t pass = 0; pass <= last_pass(&search->effort); pass++)
            cf_subframe_pass(search, candidate, memory, pass);
        if (candidate->trial_count == 0)
            continue;
        if (candidate->best.type != SUBFRAME_LPC)
            try_damped(search, candidate, memory);
        candidate->max_order = candidate->trials[0].order;
    }
}

/* An exact predictor often has coefficients that are all even. Halved, they predict the same. */
static void shorten_coefficients(struct subframe_plan *plan)
{
    struct predictor *predictor = &plan->predictor;
    uint32_t set = 1U << min_u32(predictor->shift, predictor->precision - MIN_PRECISION);
    for (uint32_t i = 0; i < predictor->order; i++)
        set |= absolute_i32(predictor->coefficients[i]);
    uint32_t zeros = trailing_zeros(set);
    for (uint32_t i = 0; i < predictor->order; i++)
        predictor->coefficients[i] = (int16_t)(predictor->coefficients[i] >> zeros);
    predictor->shift = (uint8_t)(predictor->shift - zeros);
    predictor->precision = (uint8_t)(predictor->precision - zeros);
    plan->bits -= predictor->order * zeros;
}

void cf_subframe_search_thoroughly(struct subframe_search *search, struct candidate *candidate,
                                   struct signal_memory *memory)
{
    if (!candidate->active)
        return;
    try_fixed(search, candidate, memory);
    if (candidate->best.type == SUBFRAME_VERBATIM && candidate->max_order > 0)
        try_faint(search, candidate, memory);
    try_falling_orders(search, candidate, memory);
    if (candidate->best.type == SUBFRAME_LPC)
        shorten_coefficients(&candidate->best);
}
