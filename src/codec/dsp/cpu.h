/* The instruction sets that have routines of their own. */
#ifndef CUFLAC_CODEC_DSP_CPU_H
#define CUFLAC_CODEC_DSP_CPU_H

enum instruction_set {
    ISA_C,
    ISA_AVX2,
    ISA_AVX512
};

/* The best that this processor runs. CUFLAC_ISA in the environment, "c" or "avx2", lowers it. */
enum instruction_set cf_cpu_instruction_set(void);

/* "plain C", "AVX2" or "AVX-512". */
const char *cf_instruction_set_name(enum instruction_set set);

#endif
