/* What became of a file, and its line of JSON. */
#ifndef CUFLAC_CLI_REPORT_JSON_H
#define CUFLAC_CLI_REPORT_JSON_H

#include "cuflac.h"

#include <stdbool.h>

struct outcome {
    const char *input, *output, *message;
    int64_t kind;
    cuflac_status status;
    cuflac_cause cause;
    bool is_orphan;              /* the output is a file in a mirror that no input gives */
    const cuflac_result *result; /* null for a file that never reached the batch */
};

static inline int64_t outcome_get(const struct outcome *outcome, int32_t field)
{
    return outcome->result ? cuflac_result_get(outcome->result, field) : 0;
}

/* `verb` is the status of a file that is done. */
void json_print(const struct outcome *outcome, bool in_place, const char *verb);

#endif
