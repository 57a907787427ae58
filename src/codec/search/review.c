/* Reviews one candidate on the CPU. plan/review.h has the method. */
#include "codec/plan/review.h"

#include "codec/search/subframe.h"

struct reviewer {
    struct subframe_search *search;
    struct signal_memory *memory;
};

TEAM bool try_in_review(struct reviewer *reviewer, struct candidate *candidate,
                        const struct predictor *predictor)
{
    return cf_subframe_try(reviewer->search, candidate, reviewer->memory, predictor);
}

void cf_subframe_review(struct subframe_search *search, struct candidate *candidate,
                        struct signal_memory *memory)
{
    struct reviewer reviewer = {search, memory};
    if (candidate->review != NO_REVIEW)
        open_review(&reviewer, candidate);
    while (is_under_review(candidate)) {
        for (uint32_t pass = 0; pass <= last_pass(search->effort); pass++)
            cf_subframe_pass(search, candidate, memory, pass);
        lower_order(&reviewer, candidate);
    }
}
