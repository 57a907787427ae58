/* Finds the best instruction set that the processor runs, and its routines. */
#include "codec/dsp/dsp.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name, *setting;
    const struct dsp *routines;
} sets[ISA_COUNT] = {
    [ISA_C] = {"plain C", "c", &cf_dsp_c},
#if defined(__x86_64__)
    [ISA_AVX2] = {"AVX2", "avx2", &cf_dsp_avx2},
    [ISA_AVX512] = {"AVX-512", "avx512", &cf_dsp_avx512},
#elif defined(__aarch64__)
    [ISA_NEON] = {"NEON", "neon", &cf_dsp_neon},
#endif
};

/* Every processor with BMI2 also has LZCNT and MOVBE, which not every compiler can ask about. */
static enum instruction_set supported_set(void)
{
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2") ||
        !__builtin_cpu_supports("pclmul"))
        return ISA_C;
    if (!__builtin_cpu_supports("avx512bw") || !__builtin_cpu_supports("avx512dq") ||
        !__builtin_cpu_supports("avx512vl") || !__builtin_cpu_supports("avx512vnni"))
        return ISA_AVX2;
#endif
    return ISA_COUNT - 1;
}

enum instruction_set cf_cpu_instruction_set(void)
{
    enum instruction_set best = supported_set();
    const char *limit = getenv("CUFLAC_ISA");
    for (enum instruction_set set = ISA_C; limit && set < best; set++)
        if (strcmp(limit, sets[set].setting) == 0)
            return set;
    return best;
}

const char *cf_instruction_set_name(enum instruction_set set)
{
    return sets[set].name;
}

const struct dsp *cf_dsp(enum instruction_set set)
{
    return sets[set].routines;
}
