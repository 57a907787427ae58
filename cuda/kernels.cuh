/* The kernels by name. The host's code knows them only by their places in this list. */
#ifndef CUFLAC_CUDA_KERNELS_CUH
#define CUFLAC_CUDA_KERNELS_CUH

/* Each with the struct that is its one argument. */
#define EACH_KERNEL(X)                                                                             \
    X(analyse_kernel, round)                                                                       \
    X(reweight_kernel, round)                                                                      \
    X(solve_kernel, round)                                                                         \
    X(cost_kernel, round)                                                                          \
    X(drop_kernel, round)                                                                          \
    X(plan_kernel, round)                                                                          \
    X(note_cost_kernel, round)                                                                     \
    X(mark_kernel, round)                                                                          \
    X(open_review_kernel, round)                                                                   \
    X(lower_order_kernel, round)                                                                   \
    X(measure_kernel, frames)                                                                      \
    X(place_kernel, frames)                                                                        \
    X(pack_kernel, frames)                                                                         \
    X(close_kernel, frames)                                                                        \
    X(parse_kernel, frames)                                                                        \
    X(restore_kernel, frames)                                                                      \
    X(pcm_kernel, frames)                                                                          \
    X(checksum_kernel, frames)                                                                     \
    X(loudness_kernel, frames)                                                                     \
    X(import_kernel, frames)                                                                       \
    X(export_kernel, frames)

/* What cudaLaunchKernel takes for each. */
extern const void *const cf_kernels[];

#endif
