/* The table of a batch's settings, and the rules between them. */
#include "batch/file_settings.h"

#include "api/encoder.h"

#define SETTINGS_STRUCT struct file_settings

static const struct setting rows[] = {
    SETTING(CUFLAC_BATCH_OPERATION, operation, 0, CUFLAC_OPERATION_DECODE, 0),
    SETTING(CUFLAC_BATCH_DRY_RUN, dry_run, 0, 1, 0),
    SETTING(CUFLAC_BATCH_STRICT, strict, 0, 1, 0),
    SETTING(CUFLAC_BATCH_REQUIRE_SMALLER, require_smaller, 0, 1, 0),
    SETTING(CUFLAC_BATCH_COMPARE, compare, 0, 1, 0),
    SETTING(CUFLAC_BATCH_REPLACE, replace, 0, 1, 0),
    SETTING(CUFLAC_BATCH_SKIP_EXISTING, skip_existing, 0, 1, 0),
    SETTING(CUFLAC_BATCH_MAKE_FOLDERS, make_folders, 0, 1, 0),
    SETTING(CUFLAC_BATCH_PRESERVE_TIME, preserve_time, 0, 1, 1),
    SETTING(CUFLAC_BATCH_DELETE_INPUT, delete_input, 0, 1, 0),
    SETTING(CUFLAC_BATCH_REPLAY_GAIN, replay_gain, 0, 1, 0),
    SETTING(CUFLAC_BATCH_CONTAINER, container, 0, CUFLAC_CONTAINER_LITTLE_ENDIAN_AIFC, 0),
    SETTING(CUFLAC_BATCH_SPLIT, split, 0, 1, 0),
    SETTING(CUFLAC_BATCH_FOLDER_COVER, folder_cover, 0, 1, 0),
    SETTING(CUFLAC_BATCH_PRUNE, prune, 0, 1, 0),
    SETTING(CUFLAC_BATCH_DISCARD_METADATA, discard_metadata, 0, 1, 0),
    SETTING(CUFLAC_BATCH_INPUT_TAGS, input_tags, 0, 1, 1),
    SETTING(CUFLAC_BATCH_FOREIGN_METADATA, foreign_metadata, 0, CUFLAC_FOREIGN_KEEP, 0),
    SETTING(CUFLAC_BATCH_IGNORE_CHUNK_SIZES, ignore_chunk_sizes, 0, 1, 0),
    SETTING(CUFLAC_BATCH_DECODE_THROUGH_ERRORS, decode_through_errors, 0, 1, 0),
    SETTING(CUFLAC_BATCH_CHAINED_STREAMS, chained_streams, 0, 1, 0),
    SETTING(CUFLAC_BATCH_CHANNEL_MAP, channel_map, 0, 2, 1),
    SETTING(CUFLAC_BATCH_EXACT_FLOAT, exact_float, 0, 1, 0),
    SETTING(CUFLAC_BATCH_RAW_INPUT, raw_input, 0, CUFLAC_RAW_UNLESS_HEADER, 0),
    SETTING(CUFLAC_BATCH_RAW_BIG_ENDIAN, raw_big_endian, 0, 1, 0),
    SETTING(CUFLAC_BATCH_RAW_UNSIGNED, raw_unsigned, 0, 1, 0),
    SETTING(CUFLAC_BATCH_RAW_SIZE, raw_size, 0, INT64_MAX, 0),
    {0},
};

const struct setting_table cf_file_settings = {"a batch", rows};

struct file_settings cf_default_file_settings(void)
{
    struct file_settings settings = {0};
    cf_settings_init(&cf_file_settings, &settings);
    return settings;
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

bool cf_writes_files(const struct file_settings *settings)
{
    return settings->operation != CUFLAC_OPERATION_TEST && !settings->dry_run && !settings->compare;
}

bool cf_adds_gain(const struct file_settings *settings)
{
    return settings->replay_gain && cf_writes_files(settings);
}

enum foreign_mode cf_foreign_mode(const struct file_settings *settings)
{
    if (!cf_range_is_whole(&settings->range))
        return FOREIGN_DROP;
    bool must_keep_all =
        settings->delete_input && !settings->discard_metadata && !cf_why_partial(settings);
    return settings->foreign_metadata == CUFLAC_FOREIGN_DROP && must_keep_all
               ? FOREIGN_KEEP_IF_PRESENT
               : (enum foreign_mode)settings->foreign_metadata;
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
    if (settings->replay_gain && !cf_writes_flac(settings))
        return "ReplayGain is measured only when encoding";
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
    if (settings->compare && !encodes && settings->operation != CUFLAC_OPERATION_DECODE)
        return "testing and recompressing leave no second file to compare with";
    if ((settings->mirror || settings->split) &&
        (!encodes || settings->raw_input || cf_why_partial(settings)))
        return "a mirror and splitting only encode, and cannot take a part, salvage, or raw input";
    if (settings->mirror && settings->delete_input)
        return "a mirror never deletes its sources";
    if (settings->prune && !settings->mirror)
        return "only a mirror can be pruned";
    if (settings->folder_cover && !cf_writes_flac(settings))
        return "a folder's cover is added only when encoding";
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
    settings->charset = cf_encoder_charset(model);
    settings->ogg = cf_encoder_setting(model, CUFLAC_OGG);
    settings->verify = cf_encoder_setting(model, CUFLAC_VERIFY);

    const char *problem = contradiction(settings);
    return problem ? FAIL(error, CUFLAC_ERROR_ARGUMENT, "%s", problem) : CUFLAC_OK;
}
