/* The fields of --json. Scripts and logs rely on each name and code: only ever add to them. */
#include "cli/report/json.h"

#include "base/text.h"
#include "cli/report/text.h"

#include <inttypes.h>

static const struct {
    const char *name;
    int32_t field;
} numbers[] = {
    {"samples", CUFLAC_RESULT_SAMPLES},         {"sample_rate", CUFLAC_RESULT_SAMPLE_RATE},
    {"channels", CUFLAC_RESULT_CHANNELS},       {"bits_per_sample", CUFLAC_RESULT_BITS_PER_SAMPLE},
    {"input_bytes", CUFLAC_RESULT_INPUT_BYTES}, {"output_bytes", CUFLAC_RESULT_OUTPUT_BYTES},
    {"gpu_frames", CUFLAC_RESULT_GPU_FRAMES},   {"cpu_frames", CUFLAC_RESULT_CPU_FRAMES},
};

static const char *error_code(const struct outcome *outcome)
{
    static const char *const by_status[] = {
        [CUFLAC_ERROR_ARGUMENT] = "argument", [CUFLAC_ERROR_MEMORY] = "memory",
        [CUFLAC_ERROR_SYSTEM] = "system",     [CUFLAC_ERROR_INPUT] = "input",
        [CUFLAC_ERROR_EXISTS] = "exists",     [CUFLAC_ERROR_VERIFY] = "verify",
        [CUFLAC_ERROR_DEVICE] = "device",     [CUFLAC_ERROR_CANCELLED] = "cancelled",
    };
    static const char *const by_cause[] = {
        [CUFLAC_CAUSE_UNKNOWN_FORMAT] = "unknown_format",
        [CUFLAC_CAUSE_OTHER_FORMAT] = "unknown_format",
        [CUFLAC_CAUSE_NOT_AUDIO] = "unknown_format",
        [CUFLAC_CAUSE_FLOAT] = "float",
        [CUFLAC_CAUSE_LOSSY] = "lossy",
        [CUFLAC_CAUSE_NO_MODULE] = "no_module",
    };
    size_t cause = (size_t)outcome->cause, status = (size_t)outcome->status;
    if (cause < sizeof by_cause / sizeof *by_cause && by_cause[cause])
        return by_cause[cause];
    return status < sizeof by_status / sizeof *by_status && by_status[status] ? by_status[status]
                                                                              : "other";
}

static void print_text(const char *key, const char *text)
{
    printf("\"%s\":", key);
    text_print_json(stdout, text);
    putchar(',');
}

/* JSON cannot hold a name that is not UTF-8, so its exact bytes come too. */
static void print_path(const char *key, const char *path)
{
    print_text(key, path);
    if (path && !cf_text_is_utf8(path, strlen(path))) {
        printf("\"%s_hex\":\"", key);
        for (; *path; path++)
            printf("%02x", (unsigned char)*path);
        fputs("\",", stdout);
    }
}

static void print_status(const struct outcome *outcome, const char *verb)
{
    bool done = outcome->kind == CUFLAC_OUTCOME_DONE;
    const char *undone = outcome->is_orphan ? "orphan" : "skipped";
    bool failed = outcome->kind == CUFLAC_OUTCOME_FAILED;
    print_text("status", done ? verb : failed ? "failed" : undone);
    print_text("error", failed ? outcome->message : NULL);
    print_text("error_code", failed ? error_code(outcome) : NULL);
    if (!done && !failed)
        print_text("reason",
                   outcome->kind == CUFLAC_OUTCOME_PLANNED ? "dry run" : outcome->message);
}

void json_print(const struct outcome *outcome, bool in_place, const char *verb)
{
    const cuflac_result *result = outcome->result;
    bool verified = outcome_get(outcome, CUFLAC_RESULT_VERIFIED);
    int64_t verifier = verified ? outcome_get(outcome, CUFLAC_RESULT_VERIFIER) : -1;
    putchar('{');
    print_path("input", outcome->input);
    print_path("output", in_place ? outcome->input : outcome->output);
    print_status(outcome, in_place ? "encoded" : verb);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        printf("\"%s\":%" PRId64 ",", numbers[i].name, outcome_get(outcome, numbers[i].field));
    print_text("md5", result ? cuflac_result_md5(result) : NULL);
    print_text("verifier", verifier < 0                       ? NULL
                           : verifier == CUFLAC_VERIFIER_FAST ? "fast"
                                                              : "libflac");
    printf("\"verified\":%s,\"warnings\":[", verified ? "true" : "false");
    for (size_t i = 0; result && cuflac_result_warning(result, i); i++) {
        fputs(i > 0 ? "," : "", stdout);
        text_print_json(stdout, cuflac_result_warning(result, i));
    }
    puts("]}");
}
