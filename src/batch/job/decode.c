/* Decodes a job's source: into a container, or into nothing as a test. */
#include "batch/job/transfer.h"

#include "formats/export.h"
#include "os/path.h"

#include <strings.h>

/* By the public setting. A container's first row has its usual extension. */
static const struct {
    const char *extension;
    enum container container;
    enum export_variant variant;
} containers[] = {
    [CUFLAC_CONTAINER_AUTO] = {".wav", CONTAINER_WAV, EXPORT_USUAL},
    [CUFLAC_CONTAINER_WAV] = {".wav", CONTAINER_WAV, EXPORT_USUAL},
    [CUFLAC_CONTAINER_RF64] = {".rf64", CONTAINER_RF64, EXPORT_USUAL},
    [CUFLAC_CONTAINER_WAVE64] = {".w64", CONTAINER_WAVE64, EXPORT_USUAL},
    [CUFLAC_CONTAINER_AIFF] = {".aiff", CONTAINER_AIFF, EXPORT_USUAL},
    [CUFLAC_CONTAINER_RAW] = {".raw", CONTAINER_RAW, EXPORT_USUAL},
    [CUFLAC_CONTAINER_LEGACY_WAV] = {".wav", CONTAINER_WAV, EXPORT_LEGACY_WAVE},
    [CUFLAC_CONTAINER_EXTENSIBLE_WAV] = {".wav", CONTAINER_WAV, EXPORT_EXTENSIBLE_WAVE},
    [CUFLAC_CONTAINER_AIFC] = {".aifc", CONTAINER_AIFC, EXPORT_USUAL},
    [CUFLAC_CONTAINER_LITTLE_ENDIAN_AIFC] = {".aifc", CONTAINER_AIFC, EXPORT_LITTLE_ENDIAN_AIFC},
    {".aif", CONTAINER_AIFF, EXPORT_USUAL},
    {".pcm", CONTAINER_RAW, EXPORT_USUAL},
};

enum {
    CONTAINER_ROWS = sizeof containers / sizeof *containers
};

static bool asked_for(const struct file_settings *settings, const char *output,
                      enum container *container)
{
    *container = containers[settings->container].container;
    if (settings->container != CUFLAC_CONTAINER_AUTO)
        return true;
    const char *extension = output ? strrchr(path_name(output), '.') : NULL;
    for (size_t i = 0; extension && i < CONTAINER_ROWS; i++) {
        *container = containers[i].container;
        if (strcasecmp(extension, containers[i].extension) == 0)
            return true;
    }
    return false;
}

enum container cf_decode_container(const struct file_settings *settings, const char *output,
                                   const enum container *foreign)
{
    enum container asked;
    if (!asked_for(settings, output, &asked))
        return foreign ? *foreign : CONTAINER_WAV;

    /* Recorders name an RF64 file .wav, and an AIFF-C file .aif. */
    bool by_name = settings->container == CUFLAC_CONTAINER_AUTO;
    if (foreign && ((by_name && asked == CONTAINER_WAV && *foreign == CONTAINER_RF64) ||
                    (asked == CONTAINER_AIFF && *foreign == CONTAINER_AIFC)))
        return *foreign;
    return asked;
}

const char *cf_container_extension(enum container container)
{
    for (size_t i = 0; i < CONTAINER_ROWS; i++)
        if (containers[i].container == container)
            return containers[i].extension;
    return containers[0].extension;
}

bool cf_decodes_to_raw(const struct job *job)
{
    const struct file_settings *settings = job->driver->settings;
    return settings->operation == CUFLAC_OPERATION_DECODE &&
           cf_decode_container(settings, job->result.output, NULL) == CONTAINER_RAW;
}

static cuflac_status write_output(void *user, const uint8_t *data, size_t size, struct error *error)
{
    return cf_output_write(user, data, size, error);
}

static cuflac_status seek_output(void *user, uint64_t offset, struct error *error)
{
    (void)error;
    cf_output_seek(user, offset);
    return CUFLAC_OK;
}

/* With no exporter, the samples go nowhere. */
static cuflac_status drain(struct job *job, struct exporter *exporter)
{
    uint8_t pcm[TRANSFER_BYTES];
    size_t capacity = sizeof pcm / pcm_stride(&job->source.info->format), samples;
    for (;;) {
        TRY(cf_job_read(job, pcm, capacity, &samples));
        if (samples == 0)
            return exporter ? cf_export_finish(exporter, &job->result.error) : CUFLAC_OK;
        if (exporter)
            TRY(cf_export_write(exporter, pcm, samples, &job->result.error));
    }
}

cuflac_status cf_test(struct job *job)
{
    return drain(job, NULL);
}

cuflac_status cf_decode(struct job *job)
{
    const struct file_settings *settings = job->driver->settings;
    const struct input_info *info = job->source.info;
    enum foreign_mode mode = cf_foreign_mode(settings);
    enum container foreign;
    bool restores = mode != FOREIGN_DROP && cf_export_foreign_container(&info->blocks, &foreign);
    struct export_options options = {
        .container = cf_decode_container(settings, job->result.output, restores ? &foreign : NULL),
        .variant = containers[settings->container].variant,
        .raw_layout = {settings->raw_big_endian, settings->raw_unsigned},
        .foreign = mode,
        .no_channel_map = !settings->channel_map,
        .samples = job->source.samples,
        .warner = job->warner,
        .write = write_output,
        .seek = job->output.seekable ? seek_output : NULL,
        .user = &job->output,
    };

    struct exporter *exporter;
    TRY(cf_export_start(info, &options, &exporter, &job->result.error));
    cuflac_status status = drain(job, exporter);
    cf_export_free(exporter);
    return status;
}
