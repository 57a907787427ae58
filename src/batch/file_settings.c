/* The table of a batch's settings, and the rules between them. */
#include "batch/file_settings.h"

#include <inttypes.h>

#define FIELD(name) offsetof(struct file_settings, name)

static const struct setting {
    int32_t number;
    size_t offset;
    int64_t max;
} table[] = {
    {CUFLAC_BATCH_OPERATION, FIELD(operation), CUFLAC_OPERATION_DECODE},
    {CUFLAC_BATCH_DRY_RUN, FIELD(dry_run), 1},
    {CUFLAC_BATCH_STRICT, FIELD(strict), 1},
    {CUFLAC_BATCH_REPLACE, FIELD(replace), 1},
    {CUFLAC_BATCH_SKIP_EXISTING, FIELD(skip_existing), 1},
    {CUFLAC_BATCH_MAKE_FOLDERS, FIELD(make_folders), 1},
    {CUFLAC_BATCH_PRESERVE_TIME, FIELD(preserve_time), 1},
    {CUFLAC_BATCH_DELETE_INPUT, FIELD(delete_input), 1},
    {CUFLAC_BATCH_REPLAY_GAIN, FIELD(replay_gain), 1},
    {CUFLAC_BATCH_CONTAINER, FIELD(container), CUFLAC_CONTAINER_LITTLE_ENDIAN_AIFC},
    {CUFLAC_BATCH_INPUT_TAGS, FIELD(input_tags), 1},
    {CUFLAC_BATCH_FOREIGN_METADATA, FIELD(foreign_metadata), CUFLAC_FOREIGN_KEEP},
    {CUFLAC_BATCH_IGNORE_CHUNK_SIZES, FIELD(ignore_chunk_sizes), 1},
    {CUFLAC_BATCH_DECODE_THROUGH_ERRORS, FIELD(decode_through_errors), 1},
    {CUFLAC_BATCH_RAW_INPUT, FIELD(raw_input), CUFLAC_RAW_UNLESS_HEADER},
    {CUFLAC_BATCH_RAW_BIG_ENDIAN, FIELD(raw_big_endian), 1},
    {CUFLAC_BATCH_RAW_UNSIGNED, FIELD(raw_unsigned), 1},
    {CUFLAC_BATCH_RAW_SIZE, FIELD(raw_size), INT64_MAX},
};

struct file_settings cf_default_file_settings(void)
{
    return (struct file_settings){.preserve_time = 1, .input_tags = 1};
}

static const struct setting *find(int32_t number, struct error *error)
{
    for (size_t i = 0; i < sizeof table / sizeof *table; i++)
        if (table[i].number == number)
            return &table[i];
    cf_error_set(error, CUFLAC_ERROR_ARGUMENT, 0, "there is no batch setting %" PRId32, number);
    return NULL;
}

cuflac_status cf_set_file_setting(struct file_settings *settings, int32_t setting, int64_t value,
                                  struct error *error)
{
    const struct setting *row = find(setting, error);
    if (!row)
        return CUFLAC_ERROR_ARGUMENT;
    if (value < 0 || value > row->max)
        return FAIL(error, CUFLAC_ERROR_ARGUMENT,
                    "batch setting %" PRId32 " must be 0 to %" PRId64 ", not %" PRId64, setting,
                    row->max, value);
    *(int64_t *)((char *)settings + row->offset) = value;
    return CUFLAC_OK;
}

cuflac_status cf_get_file_setting(const struct file_settings *settings, int32_t setting,
                                  int64_t *value, struct error *error)
{
    const struct setting *row = find(setting, error);
    if (!row)
        return CUFLAC_ERROR_ARGUMENT;
    *value = *(const int64_t *)((const char *)settings + row->offset);
    return CUFLAC_OK;
}

int64_t cf_encoder_setting(cuflac_encoder *encoder, int32_t setting)
{
    int64_t value = 0;
    cuflac_encoder_get(encoder, setting, &value);
    return value;
}

bool cf_writes_flac(const struct file_settings *settings)
{
    return settings->operation == CUFLAC_OPERATION_ENCODE ||
           settings->operation == CUFLAC_OPERATION_RECOMPRESS;
}

enum foreign_mode cf_foreign_mode(const struct file_settings *settings)
{
    static const enum foreign_mode modes[] = {
        [CUFLAC_FOREIGN_DROP] = FOREIGN_DROP,
        [CUFLAC_FOREIGN_KEEP_IF_PRESENT] = FOREIGN_KEEP_IF_PRESENT,
        [CUFLAC_FOREIGN_KEEP] = FOREIGN_KEEP,
    };
    return cf_range_is_whole(&settings->range) ? modes[settings->foreign_metadata] : FOREIGN_DROP;
}

const char *cf_why_partial(const struct file_settings *settings)
{
    if (!cf_range_is_whole(&settings->range) || settings->raw_size > 0)
        return "only a part of the audio is taken";
    if (settings->ignore_chunk_sizes || settings->decode_through_errors)
        return "salvaged audio may be incomplete";
    return NULL;
}

static const char *contradiction(const struct file_settings *settings)
{
    bool encodes = settings->operation == CUFLAC_OPERATION_ENCODE;
    if (settings->replay_gain && !encodes)
        return "ReplayGain is measured only when encoding new files";
    if (settings->replay_gain && settings->ogg)
        return "ReplayGain cannot be added to Ogg FLAC";
    if (settings->raw_input && !encodes)
        return "raw input can only be encoded";
    if (settings->raw_input && settings->foreign_metadata == CUFLAC_FOREIGN_KEEP)
        return "raw input has no foreign metadata to keep";
    if (settings->foreign_metadata == CUFLAC_FOREIGN_KEEP && !cf_range_is_whole(&settings->range))
        return "foreign metadata describes the whole audio, so it cannot be kept with a part";
    if (settings->operation == CUFLAC_OPERATION_RECOMPRESS && cf_why_partial(settings))
        return "recompressing replaces the input, so it cannot take a part or salvage";
    if (settings->operation == CUFLAC_OPERATION_RECOMPRESS && settings->ogg)
        return "recompressing keeps each file's container, so it cannot ask for Ogg";
    if (settings->delete_input && !encodes && settings->operation != CUFLAC_OPERATION_DECODE)
        return "an input is deleted only after it is encoded or decoded to another file";
    return NULL;
}

cuflac_status cf_complete_file_settings(struct file_settings *settings, cuflac_encoder *model,
                                        struct error *error)
{
    settings->raw_format = (struct pcm_format){
        .channels = (uint32_t)cf_encoder_setting(model, CUFLAC_CHANNELS),
        .depth = (uint32_t)cf_encoder_setting(model, CUFLAC_BITS_PER_SAMPLE),
        .rate = (uint32_t)cf_encoder_setting(model, CUFLAC_SAMPLE_RATE),
    };
    settings->ogg = cf_encoder_setting(model, CUFLAC_OGG);
    settings->verify = cf_encoder_setting(model, CUFLAC_VERIFY);

    const char *problem = contradiction(settings);
    return problem ? FAIL(error, CUFLAC_ERROR_ARGUMENT, "%s", problem) : CUFLAC_OK;
}
