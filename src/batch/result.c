/* Fills in a result, and gives the public view of it. */
#include "batch/result.h"

#include "base/array.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>

void cf_result_clear(struct cuflac_result *result)
{
    for (size_t i = 0; i < result->warning_count; i++)
        free(result->warnings[i].message);
    free(result->warnings);
    free(result->message);
    *result = (struct cuflac_result){0};
}

void cf_result_set(struct cuflac_result *result, int32_t outcome, const char *message)
{
    free(result->message);
    result->outcome = outcome;
    result->message = message ? cf_text_copy(message, strlen(message)) : NULL;
}

void cf_result_fail(struct cuflac_result *result, const struct error *error)
{
    cf_result_set(result, CUFLAC_OUTCOME_FAILED, error->message);
    result->status = result->message ? error->status : CUFLAC_ERROR_MEMORY;
    result->cause = error->cause;
    result->figures.verified = false;
    *result->figures.md5 = '\0';
}

bool cf_result_add_warning(struct cuflac_result *result, const struct error *warning)
{
    struct warning copy = {warning->cause,
                           cf_text_copy(warning->message, strlen(warning->message))};
    if (copy.message && APPEND(result->warnings, result->warning_count, copy))
        return true;
    free(copy.message);
    return false;
}

void cf_result_set_md5(struct cuflac_result *result, const uint8_t md5[16])
{
    for (size_t i = 0; i < 16 && !view_is_null((struct view){md5, 16}); i++)
        snprintf(result->figures.md5 + 2 * i, 3, "%02x", md5[i]);
}

void cf_result_describe(const struct cuflac_result *result, struct error *error)
{
    cf_error_set(error, result->status, 0, "%s: %s", result->input, cuflac_result_message(result));
    error->cause = result->cause;
}

int64_t cuflac_result_get(const cuflac_result *result, int32_t field)
{
    const struct figures *figures = &result->figures;
    const int64_t values[] = {
        [CUFLAC_RESULT_OUTCOME] = result->outcome,
        [CUFLAC_RESULT_STATUS] = result->status,
        [CUFLAC_RESULT_SAMPLES] = (int64_t)figures->samples,
        [CUFLAC_RESULT_INPUT_BYTES] = (int64_t)figures->input_bytes,
        [CUFLAC_RESULT_OUTPUT_BYTES] = (int64_t)figures->output_bytes,
        [CUFLAC_RESULT_VERIFIED] = figures->verified,
        [CUFLAC_RESULT_GPU_FRAMES] = (int64_t)figures->gpu_frames,
        [CUFLAC_RESULT_CPU_FRAMES] = (int64_t)figures->cpu_frames,
        [CUFLAC_RESULT_SAMPLE_RATE] = figures->format.rate,
        [CUFLAC_RESULT_CAUSE] = result->cause,
        [CUFLAC_RESULT_VERIFIER] = figures->verified ? figures->verifier : -1,
        [CUFLAC_RESULT_CHANNELS] = figures->format.channels,
        [CUFLAC_RESULT_BITS_PER_SAMPLE] = figures->format.depth,
        [CUFLAC_RESULT_COPIED] = figures->copied,
        [CUFLAC_RESULT_MOVED] = figures->moved,
    };
    return field > 0 && (size_t)field < sizeof values / sizeof *values ? values[field] : -1;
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
    return result->message ? result->message : result->status ? "out of memory" : "";
}

const char *cuflac_result_warning(const cuflac_result *result, size_t index)
{
    return index < result->warning_count ? result->warnings[index].message : NULL;
}

const char *cuflac_result_md5(const cuflac_result *result)
{
    return *result->figures.md5 ? result->figures.md5 : NULL;
}
