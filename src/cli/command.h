/* What the command line asks for. Most options go straight into the library's handles. */
#ifndef CUFLAC_CLI_COMMAND_H
#define CUFLAC_CLI_COMMAND_H

#include "cli/report/console.h"
#include "cuflac.h"

enum action {
    ACTION_FILES,
    ACTION_HELP,
    ACTION_VERSION,
    ACTION_DEVICES,
    ACTION_BENCHMARK
};

/* Which of the options for raw PCM were given. */
enum {
    RAW_FORCED = 1,
    RAW_ENDIAN = 2,
    RAW_SIGN = 4,
    RAW_CHANNELS = 8,
    RAW_DEPTH = 16,
    RAW_RATE = 32,
    RAW_SIZE = 64
};

/* A list of borrowed strings. All zero is an empty one. */
struct strings {
    const char **items;
    size_t count;
};

struct command {
    cuflac_context *context;
    cuflac_encoder *encoder;
    cuflac_batch *batch;
    struct console console;

    struct strings inputs, lists;
    const char *output, *output_dir, *output_prefix;
    const char *skip, *until, *cue, *charset;
    int64_t action;
    int64_t mirror, to_stdout, json, null_separated, no_utf8_convert;
    int64_t shard, shards; /* 0 for all */
    unsigned raw_given;
    bool has_cue_sheet, wants_brief_help;
    bool is_called_flac; /* through a link of that name */
};

/* Each of the functions here returns false once it has said what went wrong. */

/* Reads the arguments, and checks that they make sense together. */
bool command_parse(struct command *command, int argc, char **argv);

bool strings_add(struct command *command, struct strings *strings, const char *item);

int64_t command_batch_setting(const struct command *command, int32_t setting);

/* As cf_read_all. */
bool command_read_file(struct command *command, const char *path, size_t limit, char **data,
                       size_t *size);

#endif
