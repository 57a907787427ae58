/* What became of one file. */
#ifndef CUFLAC_BATCH_RESULT_H
#define CUFLAC_BATCH_RESULT_H

#include "base/error.h"
#include "base/pcm.h"
#include "base/view.h"

#include <stdbool.h>
#include <stdio.h>

struct figures {
    uint64_t samples, input_bytes, output_bytes, gpu_frames, cpu_frames;
    struct pcm_format format;
    char md5[33]; /* in hexadecimal, or empty */
    bool verified, copied;
    int32_t verifier; /* a CUFLAC_VERIFIER_ value */
};

struct cuflac_result {
    uint64_t index;
    const char *input, *output;
    int32_t outcome;
    struct figures figures;
    struct error error; /* with CUFLAC_OK, the message is the reason for a skip */
    char **warnings;    /* freed once the result is delivered */
    size_t warning_count;
};

/* All zero is none. */
static inline void result_set_md5(struct cuflac_result *result, const uint8_t md5[16])
{
    for (size_t i = 0; i < 16 && !view_is_null((struct view){md5, 16}); i++)
        snprintf(result->figures.md5 + 2 * i, 3, "%02x", md5[i]);
}

/* Records a failure, whose cause is in the result's error. Does nothing with CUFLAC_OK. */
static inline void result_conclude(struct cuflac_result *result, cuflac_status status)
{
    if (status == CUFLAC_OK)
        return;
    result->outcome = CUFLAC_OUTCOME_FAILED;
    result->error.status = status;
    result->figures.verified = false;
    *result->figures.md5 = '\0';
}

/* A failure, with its file's name in front. */
static inline void result_describe(const struct cuflac_result *result, struct error *error)
{
    cf_error_set(error, result->error.status, 0, "%s: %s", result->input, result->error.message);
    error->cause = result->error.cause;
}

static inline void result_skip(struct cuflac_result *result, const char *reason)
{
    result->outcome = CUFLAC_OUTCOME_SKIPPED;
    cf_error_set(&result->error, CUFLAC_OK, 0, "%s", reason);
}

/* The file that holds the result. Recompressing names no output, since that is the input. */
static inline const char *result_path(const struct cuflac_result *result)
{
    return result->output ? result->output : result->input;
}

#endif
