/* Decodes a job's input: into a container, or into nothing as a test. */
#include "batch/job/steps.h"

#include "base/names.h"
#include "base/text.h"
#include "formats/export.h"

#include <inttypes.h>
#include <stdlib.h>

/* Indexed by CUFLAC_BATCH_CONTAINER. A container's first row has its usual extension. */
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
    for (size_t i = 0; i < CONTAINER_ROWS; i++) {
        *container = containers[i].container;
        if (cf_text_equal_ignoring_case(path_extension(output), containers[i].extension))
            return true;
    }
    return false;
}

/* What a FLAC file is decoded to. `info` may be null. */
static enum container choose_container(const struct file_settings *settings, const char *output,
                                       const struct input_info *info)
{
    enum container kept;
    bool restores = info && cf_foreign_mode(settings) != FOREIGN_DROP &&
                    cf_export_foreign_container(&info->blocks, &kept);
    enum container asked;
    if (!asked_for(settings, output, &asked))
        return restores ? kept : CONTAINER_WAV;

    /* Recorders name an RF64 file .wav, and an AIFF-C file .aif. */
    bool by_name = settings->container == CUFLAC_CONTAINER_AUTO;
    if (restores && ((by_name && asked == CONTAINER_WAV && kept == CONTAINER_RF64) ||
                     (asked == CONTAINER_AIFF && kept == CONTAINER_AIFC)))
        return kept;
    return asked;
}

const char *cf_decoded_extension(const struct file_settings *settings, const char *path)
{
    struct input_file input = cf_entry_input(&(struct entry){.input = path}, settings, NULL);
    struct file_info file;
    struct error ignored;
    if (cf_foreign_mode(settings) != FOREIGN_DROP && !path_is_standard(path) &&
        cf_path_info(path, &file) == 0 && file.kind == FILE_REGULAR)
        cf_input_file_open(&input, &ignored);
    enum container container = choose_container(settings, "", input.info);
    cf_input_file_close(&input);

    for (size_t i = 0; i < CONTAINER_ROWS; i++)
        if (containers[i].container == container)
            return containers[i].extension;
    return containers[0].extension;
}

struct input_options cf_output_options(const struct job *job)
{
    const struct file_settings *settings = job->settings;
    bool decodes = settings->operation == CUFLAC_OPERATION_DECODE;
    bool is_raw = decodes && choose_container(settings, job->entry->output, NULL) == CONTAINER_RAW;
    return (struct input_options){
        .raw = is_raw,
        .raw_format = is_raw ? job->input.info->format : (struct pcm_format){0},
        .raw_layout = job->input.options.raw_layout,
        .foreign = decodes && cf_foreign_mode(settings) != FOREIGN_DROP ? FOREIGN_KEEP_IF_PRESENT
                                                                        : FOREIGN_DROP,
        .no_channel_map = job->input.options.no_channel_map,
        .charset = job->input.options.charset,
    };
}

/* Adds the time at which the damage was found, so that the user can listen to it. */
static cuflac_status fail_at_time(struct job *job)
{
    struct error *error = job->error;
    cuflac_cause cause = error->cause;
    uint64_t hundredths = job->input.position * 100 / job->input.info->format.rate;
    if (error->status != CUFLAC_ERROR_INPUT)
        return error->status;
    return FAIL_BECAUSE(error, CUFLAC_ERROR_INPUT, cause, "%s (found at %" PRIu64 ":%02u.%02u)",
                        error->message, hundredths / 6000, (unsigned)(hundredths / 100 % 60),
                        (unsigned)(hundredths % 100));
}

static void warn_of_weak_test(struct job *job)
{
    const struct input_info *info = job->input.info;
    if (!cf_range_is_whole(job->range))
        cf_warn(&job->warner, "only a part was tested, which the MD5 signature cannot confirm");
    else if (!info->has_md5)
        cf_warn(&job->warner, "it has no MD5 signature, so only each frame's checksum was tested");
    if (info->samples == 0 && (job->input.position > 0 || !info->has_md5))
        cf_warn(&job->warner, "it states no length%s",
                info->has_md5 ? "" : ", so a cut between two frames would not show");
}

cuflac_status cf_test(struct job *job)
{
    struct figures *figures = &job->target->result.figures;
    if (cf_job_drain(job, NULL) != CUFLAC_OK)
        return fail_at_time(job);
    if (is_flac(job->input.info))
        warn_of_weak_test(job);
    else if (cf_name_kind(path_name(job->input.path)) == NAME_PCM)
        cf_warn(&job->warner, "its format has no checksum, so only its structure was tested");
    figures->verified = true;
    figures->verifier = is_flac(job->input.info) ? CUFLAC_VERIFIER_FAST : -1;
    return CUFLAC_OK;
}

/* The caller has set only the callbacks in `options`. */
static cuflac_status export(struct job *job, struct export_options options, bool with_audio)
{
    const struct file_settings *settings = job->settings;
    options.container = choose_container(settings, job->entry->output, job->input.info);
    options.variant = containers[settings->container].variant;
    options.raw_layout = job->input.options.raw_layout;
    options.foreign = cf_foreign_mode(settings);
    options.samples = with_audio ? input_file_samples(&job->input) : 0;
    options.no_channel_map = !settings->channel_map;
    options.warner = with_audio ? job->warner : (struct warner){0};

    struct exporter *exporter;
    TRY(cf_export_start(job->input.info, &options, &exporter, job->error));
    cuflac_status status = with_audio ? cf_job_drain(job, exporter) : CUFLAC_OK;
    if (status == CUFLAC_OK)
        status = cf_export_finish(exporter, job->error);
    cf_export_free(exporter);
    return status;
}

static cuflac_status write_output(void *user, const uint8_t *data, size_t size, struct error *error)
{
    return cf_output_write(user, data, size, error);
}

static cuflac_status seek_output(void *user, uint64_t offset, struct error *error)
{
    (void)error;
    ((struct output *)user)->position = offset;
    return CUFLAC_OK;
}

cuflac_status cf_decode(struct job *job)
{
    struct export_options options = {
        .write = write_output,
        .seek = job->target->output->seekable ? seek_output : NULL,
        .user = job->target->output,
    };
    return export(job, options, true);
}

static cuflac_status write_memory(void *user, const uint8_t *data, size_t size, struct error *error)
{
    struct view *file = user;
    uint8_t *grown = realloc((uint8_t *)file->data, file->size + size);
    if (!grown)
        return FAIL_MEMORY(error);
    memcpy(grown + file->size, data, size);
    *file = (struct view){grown, file->size + size};
    return CUFLAC_OK;
}

cuflac_status cf_decode_without_audio(struct job *job, struct view *file)
{
    return export(job, (struct export_options){.write = write_memory, .user = file}, false);
}
