/*
 * A header is either made or restored. Both kinds are then parsed as an input would be, which says
 * how to store the samples and where the sizes go.
 */
#include "formats/export.h"

#include "formats/chunked/wrapping.h"

#include <stdlib.h>
#include <string.h>

enum {
    WIDENING_BUFFER_SIZE = 16384
};

struct exporter {
    struct export_options options;
    struct chunked_file file;
    struct wrapping wrapping; /* empty for raw PCM */
    bool is_restored, has_started;
    uint64_t stated_size; /* of the audio, by the header as it stands, or UNKNOWN_SIZE */
    uint64_t written;     /* bytes of audio */
};

static uint64_t file_size(const struct exporter *exporter, uint64_t audio_size)
{
    return cf_wrapping_file_size(&exporter->file, audio_size, exporter->wrapping.trailer_size);
}

static cuflac_status check_size(const struct exporter *exporter, uint64_t audio_size,
                                struct error *error)
{
    if (cf_wrapping_can_hold(&exporter->file, file_size(exporter, audio_size)))
        return CUFLAC_OK;
    return FAIL_BECAUSE(error, CUFLAC_ERROR_INPUT, CUFLAC_CAUSE_CONTAINER_FULL,
                        "the audio is too long for %s, which holds 4 GiB",
                        is_aiff(exporter->file.container) ? "AIFF" : "WAV");
}

static cuflac_status state_size(struct exporter *exporter, uint64_t audio_size, struct error *error)
{
    TRY(check_size(exporter, audio_size, error));
    if (audio_size != exporter->stated_size)
        cf_wrapping_set_sizes(exporter->wrapping.bytes, &exporter->file, audio_size,
                              file_size(exporter, audio_size));
    exporter->stated_size = audio_size;
    return CUFLAC_OK;
}

static cuflac_status parse_header(struct exporter *exporter, struct error *error)
{
    struct view bytes = {exporter->wrapping.bytes, exporter->wrapping.header_size};
    return cf_chunked_parse(bytes, &exporter->file, error);
}

static cuflac_status make_header(struct exporter *exporter, const struct input_info *input,
                                 struct error *error)
{
    const struct export_options *options = &exporter->options;
    struct new_header wanted = {
        .container = options->container,
        .variant = options->variant,
        .format = input->format,
        .mask = options->no_channel_map ? 0 : input->channel_mask,
        .has_usual_speakers =
            options->no_channel_map ||
            input->channel_mask == cf_speakers_default_mask(input->format.channels),
    };
    const struct signature *kind = cf_signatures;
    while (kind->container != options->container)
        kind++;
    uint8_t *bytes = exporter->wrapping.bytes = calloc(MAX_MADE_HEADER, 1);
    if (!bytes)
        return FAIL_MEMORY(error);
    exporter->wrapping.header_size = (size_t)(kind->dialect->make_header(bytes, &wanted) - bytes);
    TRY(parse_header(exporter, error));
    exporter->file.format = input->format; /* a legacy WAV header rounds the depth up */
    if (!wanted.has_usual_speakers && !exporter->file.has_mask)
        cf_warn(&options->warner, "this kind of file cannot keep the channel mask 0x%04X",
                wanted.mask);
    cf_wrapping_set_placeholders(exporter->wrapping.bytes, &exporter->file);
    return CUFLAC_OK;
}

static cuflac_status restore_header(struct exporter *exporter, const struct input_info *input,
                                    struct error *error)
{
    const struct chunked_file *file = &exporter->file;
    TRY(cf_wrapping_restore(&input->blocks, &exporter->wrapping, error));
    cuflac_status status = parse_header(exporter, error);
    if (status == CUFLAC_ERROR_MEMORY)
        return status;
    if (status != CUFLAC_OK || file->start != 0 || file->is_compressed ||
        !file->dialect->foreign_id || file->format_offset > file->audio_chunk ||
        file->audio_start != exporter->wrapping.header_size ||
        !same_format(&file->format, &input->format))
        return FAIL(error, CUFLAC_ERROR_INPUT,
                    "the foreign metadata is damaged, or belongs to other audio; decode without "
                    "restoring it");

    /* Leave a header alone if its sizes add up, even if the audio's size includes its padding. */
    uint64_t size = file->audio_size - file->audio_size % file_stride(&exporter->file);
    if (file->stated_end == file_size(exporter, size))
        exporter->stated_size = size;
    else
        cf_wrapping_set_placeholders(exporter->wrapping.bytes, file);
    return CUFLAC_OK;
}

bool cf_export_foreign_container(const struct blocks *blocks, enum container *container)
{
    const struct signature *signature = cf_kept_signature(blocks);
    if (signature)
        *container = signature->container;
    return signature != NULL;
}

static cuflac_status choose_restoring(struct exporter *exporter, const struct blocks *blocks,
                                      struct error *error)
{
    const struct export_options *options = &exporter->options;
    enum container kept;
    if (options->foreign == FOREIGN_DROP)
        return CUFLAC_OK;
    if (!cf_export_foreign_container(blocks, &kept))
        return options->foreign == FOREIGN_KEEP
                   ? FAIL(error, CUFLAC_ERROR_INPUT, "there is no foreign metadata to restore")
                   : CUFLAC_OK;

    static const char mismatch[] = "the foreign metadata is for another kind of output file";
    exporter->is_restored =
        kept == options->container || (is_aiff(kept) && is_aiff(options->container));
    if (!exporter->is_restored && options->foreign == FOREIGN_KEEP)
        return FAIL(error, CUFLAC_ERROR_INPUT, "%s", mismatch);
    if (!exporter->is_restored)
        cf_warn(&options->warner, "%s, and is left out", mismatch);
    return CUFLAC_OK;
}

static cuflac_status prepare(struct exporter *exporter, const struct input_info *input,
                             struct error *error)
{
    const struct export_options *options = &exporter->options;
    TRY(choose_restoring(exporter, &input->blocks, error));
    if (options->container == CONTAINER_RAW) {
        exporter->file = raw_file(&input->format, &options->raw_layout);
        return CUFLAC_OK;
    }
    TRY(exporter->is_restored ? restore_header(exporter, input, error)
                              : make_header(exporter, input, error));
    if (options->samples == 0)
        return CUFLAC_OK;
    return state_size(exporter, options->samples * file_stride(&exporter->file), error);
}

cuflac_status cf_export_start(const struct input_info *input, const struct export_options *options,
                              struct exporter **exporter, struct error *error)
{
    struct exporter *made = calloc(1, sizeof *made);
    *exporter = NULL;
    if (!made)
        return FAIL_MEMORY(error);
    made->options = *options;
    made->stated_size = UNKNOWN_SIZE;
    cuflac_status status = prepare(made, input, error);
    if (status == CUFLAC_OK)
        *exporter = made;
    else
        cf_export_free(made);
    return status;
}

void cf_export_free(struct exporter *exporter)
{
    if (exporter)
        free(exporter->wrapping.bytes);
    free(exporter);
}

static cuflac_status put(const struct exporter *exporter, const uint8_t *data, size_t size,
                         struct error *error)
{
    return size > 0 ? exporter->options.write(exporter->options.user, data, size, error)
                    : CUFLAC_OK;
}

static cuflac_status put_header(struct exporter *exporter, struct error *error)
{
    exporter->has_started = true;
    return put(exporter, exporter->wrapping.bytes, exporter->wrapping.header_size, error);
}

static cuflac_status put_samples(struct exporter *exporter, uint8_t *data, size_t samples,
                                 struct error *error)
{
    size_t size = samples * file_stride(&exporter->file);
    exporter->written += size;
    /* On a pipe, a placeholder stands for any length. */
    if (exporter->file.dialect && exporter->options.seek)
        TRY(check_size(exporter, exporter->written, error));
    cf_storage_pack(&exporter->file.storage, &exporter->file.format, data, samples);
    return put(exporter, data, size, error);
}

cuflac_status cf_export_write(struct exporter *exporter, uint8_t *pcm, size_t samples,
                              struct error *error)
{
    size_t stride = pcm_stride(&exporter->file.format);
    if (!exporter->has_started && samples > 0)
        TRY(put_header(exporter, error));
    if (stride == file_stride(&exporter->file))
        return put_samples(exporter, pcm, samples, error);

    uint8_t wide[WIDENING_BUFFER_SIZE];
    for (size_t count; samples > 0; samples -= count, pcm += count * stride) {
        count = (size_t)min_u64(samples, sizeof wide / file_stride(&exporter->file));
        memcpy(wide, pcm, count * stride);
        TRY(put_samples(exporter, wide, count, error));
    }
    return CUFLAC_OK;
}

cuflac_status cf_export_finish(struct exporter *exporter, struct error *error)
{
    static const uint8_t nulls[8];
    const struct export_options *options = &exporter->options;
    const struct wrapping *wrapping = &exporter->wrapping;
    if (!exporter->file.dialect)
        return CUFLAC_OK;
    if (!exporter->has_started) {
        TRY(state_size(exporter, 0, error));
        TRY(put_header(exporter, error));
    }

    /* Behind a placeholder size, a reader would take padding for audio, so none is written. */
    if (options->seek || exporter->stated_size != UNKNOWN_SIZE || wrapping->trailer_size > 0)
        TRY(put(exporter, nulls, cf_wrapping_padding(&exporter->file, exporter->written), error));
    TRY(put(exporter, wrapping->bytes + wrapping->header_size, wrapping->trailer_size, error));
    if (exporter->stated_size == exporter->written)
        return CUFLAC_OK;
    if (options->seek) {
        TRY(state_size(exporter, exporter->written, error));
        TRY(options->seek(options->user, 0, error));
        TRY(put_header(exporter, error));
        return options->seek(options->user, file_size(exporter, exporter->written), error);
    }
    if (exporter->stated_size != UNKNOWN_SIZE)
        cf_warn(&options->warner, "the audio's length is not the one in the header, which cannot "
                                  "be corrected on a pipe");
    return CUFLAC_OK;
}
