/* The public view of a result. */
#include "batch/result.h"

int64_t cuflac_result_get(const cuflac_result *result, int32_t field)
{
    const struct figures *figures = &result->figures;
    switch (field) {
    case CUFLAC_RESULT_OUTCOME:
        return result->outcome;
    case CUFLAC_RESULT_STATUS:
        return result->error.status;
    case CUFLAC_RESULT_SAMPLES:
        return (int64_t)figures->samples;
    case CUFLAC_RESULT_INPUT_BYTES:
        return (int64_t)figures->input_bytes;
    case CUFLAC_RESULT_OUTPUT_BYTES:
        return (int64_t)figures->output_bytes;
    case CUFLAC_RESULT_VERIFIED:
        return figures->verified;
    case CUFLAC_RESULT_VERIFIER:
        return figures->verified ? figures->verifier : -1;
    case CUFLAC_RESULT_GPU_FRAMES:
        return (int64_t)figures->gpu_frames;
    case CUFLAC_RESULT_CPU_FRAMES:
        return (int64_t)figures->cpu_frames;
    case CUFLAC_RESULT_SAMPLE_RATE:
        return figures->format.rate;
    case CUFLAC_RESULT_CHANNELS:
        return figures->format.channels;
    case CUFLAC_RESULT_BITS_PER_SAMPLE:
        return figures->format.depth;
    case CUFLAC_RESULT_COPIED:
        return figures->copied;
    case CUFLAC_RESULT_CAUSE:
        return result->error.cause;
    default:
        return -1;
    }
}

uint64_t cuflac_result_index(const cuflac_result *result)
{
    return result->index;
}

const char *cuflac_result_input(const cuflac_result *result)
{
    return result->input;
}

const char *cuflac_result_output(const cuflac_result *result)
{
    return result->output;
}

const char *cuflac_result_message(const cuflac_result *result)
{
    return result->error.message;
}

const char *cuflac_result_warning(const cuflac_result *result, size_t index)
{
    return index < result->warning_count ? result->warnings[index] : NULL;
}

const char *cuflac_result_md5(const cuflac_result *result)
{
    return *result->figures.md5 ? result->figures.md5 : NULL;
}
