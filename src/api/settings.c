/* The table of settings. */
#include "api/settings.h"

#include "base/pcm.h"
#include "flac/metadata/blocks.h"

#include <inttypes.h>

/* A setting whose default is CUFLAC_AUTO also takes that value. A figure has an empty range. */
struct setting {
    enum setting_owner owner;
    int32_t number;
    const char *name;
    int64_t min, max, initial;
};

#define CONTEXT(number, min, max, initial)                                                         \
    {                                                                                              \
        CONTEXT_SETTINGS, number, #number, min, max, initial                                       \
    }
#define ENCODER(number, min, max, initial)                                                         \
    {                                                                                              \
        ENCODER_SETTINGS, number, #number, min, max, initial                                       \
    }
#define FIGURE(number)                                                                             \
    {                                                                                              \
        ENCODER_SETTINGS, number, #number, 1, 0, 0                                                 \
    }

static const struct setting settings[] = {
    CONTEXT(CUFLAC_CONTEXT_THREADS, 1, 1024, CUFLAC_AUTO),
    CONTEXT(CUFLAC_CONTEXT_BACKEND, CUFLAC_BACKEND_AUTO, CUFLAC_BACKEND_CPU, CUFLAC_BACKEND_AUTO),
    CONTEXT(CUFLAC_CONTEXT_DEVICE, 0, INT32_MAX, 0),

    ENCODER(CUFLAC_CHANNELS, 1, MAX_CHANNELS, 2),
    ENCODER(CUFLAC_BITS_PER_SAMPLE, MIN_DEPTH, MAX_DEPTH, 16),
    ENCODER(CUFLAC_SAMPLE_RATE, 1, MAX_RATE, 44100),
    ENCODER(CUFLAC_TOTAL_SAMPLES, 0, INT64_MAX, 0),
    ENCODER(CUFLAC_EXPECTED_SAMPLES, 0, INT64_MAX, 0),

    ENCODER(CUFLAC_LEVEL, 0, 11, 8),
    ENCODER(CUFLAC_LAX, 0, 1, 0),
    ENCODER(CUFLAC_BLOCKING, CUFLAC_BLOCKING_FIXED, CUFLAC_BLOCKING_VARIABLE, CUFLAC_AUTO),
    ENCODER(CUFLAC_BLOCK_SIZE, FLAC__MIN_BLOCK_SIZE, FLAC__MAX_BLOCK_SIZE, CUFLAC_AUTO),
    ENCODER(CUFLAC_MAX_LPC_ORDER, 0, FLAC__MAX_LPC_ORDER, CUFLAC_AUTO),
    ENCODER(CUFLAC_MIN_PARTITION_ORDER, 0, FLAC__MAX_RICE_PARTITION_ORDER, CUFLAC_AUTO),
    ENCODER(CUFLAC_MAX_PARTITION_ORDER, 0, FLAC__MAX_RICE_PARTITION_ORDER, CUFLAC_AUTO),
    ENCODER(CUFLAC_MAX_PRECISION, FLAC__MIN_QLP_COEFF_PRECISION, FLAC__MAX_QLP_COEFF_PRECISION,
            CUFLAC_AUTO),
    ENCODER(CUFLAC_STEREO, CUFLAC_STEREO_INDEPENDENT, CUFLAC_STEREO_SEARCH, CUFLAC_AUTO),
    ENCODER(CUFLAC_LIMIT_MIN_BITRATE, 0, 1, 0),

    ENCODER(CUFLAC_VERIFY, 0, 1, 1),
    ENCODER(CUFLAC_MD5, 0, 1, 1),
    ENCODER(CUFLAC_LIVE, 0, 1, 0),
    ENCODER(CUFLAC_PADDING, 0, MAX_BLOCK_LENGTH, CUFLAC_AUTO),
    ENCODER(CUFLAC_SEEK_TABLE, 0, 1, 1),
    ENCODER(CUFLAC_CUED_SEEK_POINTS, 0, 1, 1),
    ENCODER(CUFLAC_OGG, 0, 1, 0),
    ENCODER(CUFLAC_OGG_SERIAL_NUMBER, 0, UINT32_MAX, CUFLAC_AUTO),

    FIGURE(CUFLAC_SAMPLES_PUSHED),
    FIGURE(CUFLAC_SAMPLES_HELD),
    FIGURE(CUFLAC_LATENCY),
    FIGURE(CUFLAC_BYTES_WRITTEN),
    FIGURE(CUFLAC_GPU_FRAMES),
    FIGURE(CUFLAC_CPU_FRAMES),
};

enum {
    SETTING_COUNT = sizeof settings / sizeof *settings
};

struct setting_values cf_setting_defaults(enum setting_owner owner)
{
    struct setting_values values = {.owner = owner};
    for (size_t i = 0; i < SETTING_COUNT; i++)
        if (settings[i].owner == owner)
            values.of[settings[i].number] = settings[i].initial;
    return values;
}

static cuflac_status find(enum setting_owner owner, int32_t number, const struct setting **setting,
                          struct error *error)
{
    for (*setting = settings; *setting < settings + SETTING_COUNT; ++*setting)
        if ((*setting)->owner == owner && (*setting)->number == number)
            return CUFLAC_OK;
    return FAIL(error, CUFLAC_ERROR_ARGUMENT, "%s has no setting %" PRId32,
                owner == CONTEXT_SETTINGS ? "a context" : "an encoder", number);
}

cuflac_status cf_setting_set(struct setting_values *values, int32_t number, int64_t value,
                             struct error *error)
{
    const struct setting *setting;
    TRY(find(values->owner, number, &setting, error));
    if (setting->min > setting->max)
        return FAIL(error, CUFLAC_ERROR_ARGUMENT, "%s can only be read", setting->name);
    if ((value < setting->min || value > setting->max) && value != setting->initial)
        return FAIL(error, CUFLAC_ERROR_ARGUMENT,
                    "%s takes %" PRId64 " to %" PRId64 ", not %" PRId64, setting->name,
                    setting->min, setting->max, value);
    values->of[number] = value;
    return CUFLAC_OK;
}

cuflac_status cf_setting_get(const struct setting_values *values, int32_t number, int64_t *value,
                             struct error *error)
{
    const struct setting *setting;
    TRY(find(values->owner, number, &setting, error));
    if (!value)
        return FAIL(error, CUFLAC_ERROR_ARGUMENT, "the place for the value is null");
    *value = values->of[number];
    return CUFLAC_OK;
}
