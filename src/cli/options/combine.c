/* Checks that the options make sense together, and sets what follows from several of them. */
#include "cli/options/options.h"

#include "base/names.h"
#include "base/text.h"
#include "os/path.h"

static int64_t encoder_setting(const struct command *command, int32_t setting)
{
    int64_t value = 0;
    cuflac_encoder_get(command->encoder, setting, &value);
    return value;
}

/* This and the next two return what is wrong, or null. */
static const char *combine_raw(struct command *command, int64_t operation)
{
    unsigned given = command->raw_given, format = RAW_CHANNELS | RAW_DEPTH | RAW_RATE;
    if (given == 0)
        return NULL;
    if (operation == CUFLAC_OPERATION_RECOMPRESS)
        return "--recompress takes FLAC files, not raw PCM";
    if (operation != CUFLAC_OPERATION_ENCODE) {
        if (given & (format | RAW_SIZE))
            return "--channels, --bps, --sample-rate and --input-size describe raw input; decoding "
                   "never changes the format";
        if (given & RAW_FORCED)
            cuflac_batch_set(command->batch, CUFLAC_BATCH_CONTAINER, CUFLAC_CONTAINER_RAW);
        return NULL;
    }

    /* No default is safe: the wrong guess encodes noise. */
    bool has_order = (given & RAW_ENDIAN) || encoder_setting(command, CUFLAC_BITS_PER_SAMPLE) <= 8;
    if ((given & format) != format || !(given & RAW_SIGN) || !has_order)
        return "raw input needs all of --endian, --sign, --channels, --bps and --sample-rate";
    cuflac_batch_set(command->batch, CUFLAC_BATCH_RAW_INPUT,
                     given & RAW_FORCED ? CUFLAC_RAW_ALWAYS : CUFLAC_RAW_UNLESS_HEADER);
    return NULL;
}

/* Whether the name's extension promises a kind of audio file that will not be written. */
static bool is_misnamed(const struct command *command, const char *output, int64_t operation)
{
    enum name_kind kind = cf_name_kind(path_name(output));
    if (encoder_setting(command, CUFLAC_OGG) &&
        cf_text_equal_ignoring_case(path_extension(output), ".ogg"))
        return false;
    return kind >= NAME_LOSSY &&
           kind != (operation == CUFLAC_OPERATION_DECODE ? NAME_PCM : NAME_FLAC);
}

static const char *check_outputs(const struct command *command, int64_t operation)
{
    int places =
        !!command->output + !!command->output_dir + !!command->output_prefix + !!command->to_stdout;
    if (places > 1)
        return "only one of -o, -c, --output-dir and --output-prefix can be given";
    if (places > 0 && operation == CUFLAC_OPERATION_RECOMPRESS)
        return "--recompress works in place, so it takes no output; to write elsewhere, name the "
               "FLAC files without it";
    if (places > 0 && operation == CUFLAC_OPERATION_TEST && !command->to_stdout)
        return "-t writes nothing, so it takes no output";
    if (command->output && is_misnamed(command, command->output, operation))
        return operation == CUFLAC_OPERATION_DECODE
                   ? "-o has the extension of another format; -d writes WAV, AIFF or raw PCM"
                   : "-o has the extension of another format; cuflac writes FLAC, or with -d, WAV";
    if (command->mirror && !command->output_dir)
        return "--mirror needs --output-dir";
    if (!command->mirror && command_batch_setting(command, CUFLAC_BATCH_PRUNE))
        return "--prune needs --mirror";
    if (command->to_stdout && command_batch_setting(command, CUFLAC_BATCH_COMPARE))
        return "--compare reads the outputs, so they must be files";
    return NULL;
}

static const char *check_others(const struct command *command, int64_t operation)
{
    bool decodes = operation == CUFLAC_OPERATION_DECODE || operation == CUFLAC_OPERATION_TEST;
    if (!decodes && encoder_setting(command, CUFLAC_LEVEL) == 11 &&
        !encoder_setting(command, CUFLAC_LAX))
        return "-11 needs --lax: its long blocks and high orders are outside the streamable "
               "subset, so some players refuse the files; -10 is the smallest within it";
    if (decodes && encoder_setting(command, CUFLAC_OGG_SERIAL_NUMBER) != CUFLAC_AUTO)
        return "flac's option --serial-number is not supported when decoding";

    if (command->cue && (command->skip || command->until))
        return "--cue cannot go with --skip or --until";
    if (command->null_separated && command->lists.count == 0)
        return "--null describes a list, so it needs --files-from";
    if (command->inputs.count == 0 && command->lists.count == 0 &&
        (cf_file_is_terminal(STANDARD_INPUT) || operation == CUFLAC_OPERATION_RECOMPRESS))
        return "name a file or a folder; see cuflac --help";
    return NULL;
}

bool options_combine(struct command *command)
{
    int64_t operation = command_batch_setting(command, CUFLAC_BATCH_OPERATION);
    const char *problem = combine_raw(command, operation);
    if (!problem)
        problem = check_outputs(command, operation);
    if (!problem)
        problem = check_others(command, operation);
    if (!problem &&
        (command->cue ? cuflac_batch_set_cue_range(command->batch, command->cue)
                      : cuflac_batch_set_range(command->batch, command->skip, command->until)))
        problem = cuflac_batch_message(command->batch);
    if (!problem && command->mirror && cuflac_batch_set_mirror(command->batch, command->output_dir))
        problem = cuflac_batch_message(command->batch);
    if (problem)
        return COMPLAIN(&command->console, "%s", problem);

    cuflac_batch_set(command->batch, CUFLAC_BATCH_MAKE_FOLDERS,
                     command->output_dir || command->output_prefix);
    bool has_inputs = command->inputs.count > 0 || command->lists.count > 0;
    return has_inputs || strings_add(command, &command->inputs, "-");
}
