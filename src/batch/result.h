/* What became of one file. */
#ifndef CUFLAC_BATCH_RESULT_H
#define CUFLAC_BATCH_RESULT_H

#include "base/error.h"
#include "base/pcm.h"

#include <stdbool.h>

struct figures {
    uint64_t samples, input_bytes, output_bytes, gpu_frames, cpu_frames;
    struct pcm_format format;
    char md5[33]; /* in hexadecimal, or empty */
    bool verified, copied, moved;
    int32_t verifier; /* a CUFLAC_VERIFIER_ value */
};

/* It owns its message and its warnings. All zero is a file that is done. */
struct cuflac_result {
    uint64_t index;
    const char *input, *output;
    int32_t outcome;
    cuflac_status status;
    cuflac_cause cause;
    char *message; /* why it failed or was skipped, or null */
    struct figures figures;
    struct warning {
        cuflac_cause cause;
        char *message;
    } * warnings;
    size_t warning_count;
};

void cf_result_clear(struct cuflac_result *result);

/* Sets the outcome, with a copy of the message. That may be null. */
void cf_result_set(struct cuflac_result *result, int32_t outcome, const char *message);
void cf_result_fail(struct cuflac_result *result, const struct error *error);

/* False if memory runs out. */
bool cf_result_add_warning(struct cuflac_result *result, const struct error *warning);

/* An MD5 of all zeros is none. */
void cf_result_set_md5(struct cuflac_result *result, const uint8_t md5[16]);

/* A failure, with its file's name in front. */
void cf_result_describe(const struct cuflac_result *result, struct error *error);

#endif
