/*
 * A header is either made or restored from foreign metadata. Both kinds are then parsed as an input
 * would be, which says how to store the samples and where the sizes go.
 */
#include "formats/export.h"

#include "codec/pcm/convert.h"
#include "formats/chunked/chunked.h"

#include <stdlib.h>

enum {
    WIDENING_BUFFER_SIZE = 16384
};

struct exporter {
    struct export_options options;
    struct chunked_file file; /* has no dialect for raw PCM */
    uint8_t *bytes;           /* the header, and then the chunks that follow the audio */
    size_t header_size, trailer_size;
    uint64_t stated_size; /* of the audio, by the header as it stands, or UNKNOWN_SIZE */
    uint64_t written;     /* bytes of audio */
};

/* ---- The sizes in the header ---- */

/* How many nulls must follow that many bytes of audio. */
static size_t padding_size(const struct chunked_file *file, uint64_t audio_size)
{
    uint64_t body_size = file->audio_start - file->audio_body + audio_size;
    return (size_t)(-body_size & (file->dialect->alignment - 1));
}

static uint64_t file_size(const struct exporter *exporter, uint64_t audio_size)
{
    return exporter->header_size + audio_size + padding_size(&exporter->file, audio_size) +
           exporter->trailer_size;
}

static bool can_hold(const struct exporter *exporter, uint64_t audio_size)
{
    return exporter->file.dialect->size_size == 8 || exporter->file.ds64_offset > 0 ||
           file_size(exporter, audio_size) - 8 <= UINT32_MAX;
}

static cuflac_status check_size(const struct exporter *exporter, uint64_t audio_size,
                                struct error *error)
{
    if (can_hold(exporter, audio_size))
        return CUFLAC_OK;
    return FAIL_BECAUSE(error, CUFLAC_ERROR_INPUT, CUFLAC_CAUSE_CONTAINER_FULL,
                        "the audio is too long for %s, which holds 4 GiB",
                        is_aiff(exporter->file.container) ? "AIFF" : "WAV");
}

/* Where a 32-bit field cannot hold the size, or RF64 has it elsewhere, the field gets all ones. */
static void put_sizes(struct exporter *exporter, uint64_t audio_size)
{
    const struct chunked_file *file = &exporter->file;
    const struct dialect *dialect = file->dialect;
    uint8_t *bytes = exporter->bytes;
    uint64_t samples = audio_size / file_stride(file);
    uint64_t uncounted = dialect->size_counts_header ? 0 : dialect->id_size + dialect->size_size;
    uint64_t whole = file_size(exporter, audio_size) - uncounted;
    uint64_t chunk = file->audio_start + audio_size - file->audio_chunk - uncounted;
    if (file->ds64_offset > 0)
        put_le(put_le(put_le(bytes + file->ds64_offset, whole, 8), audio_size, 8), samples, 8);
    if (file->ds64_offset > 0 || !can_hold(exporter, audio_size))
        whole = chunk = UINT32_MAX;
    put_number(bytes + dialect->id_size, whole, dialect->size_size, dialect->big_endian);
    put_number(bytes + file->audio_chunk + dialect->id_size, chunk, dialect->size_size,
               dialect->big_endian);
    if (is_aiff(file->container))
        put_be(bytes + file->format_offset + 2, samples, 4);
}

/*
 * Puts the sizes that other programs take to mean "to the end of the stream". For a 64-bit size,
 * ffmpeg takes neither 0 nor the largest number.
 */
static void put_placeholders(struct exporter *exporter)
{
    uint64_t for_aiff = AIFF_PLACEHOLDER - AIFF_PLACEHOLDER % pcm_stride(&exporter->file.format);
    put_sizes(exporter, is_aiff(exporter->file.container) ? for_aiff : HUGE_SIZE);
    exporter->stated_size = UNKNOWN_SIZE;
}

static cuflac_status state_size(struct exporter *exporter, uint64_t audio_size, struct error *error)
{
    TRY(check_size(exporter, audio_size, error));
    if (audio_size != exporter->stated_size)
        put_sizes(exporter, audio_size);
    exporter->stated_size = audio_size;
    return CUFLAC_OK;
}

/* ---- Making or restoring the header ---- */

static cuflac_status parse_header(struct exporter *exporter, struct error *error)
{
    struct view header = {exporter->bytes, exporter->header_size};
    return cf_chunked_parse(header, &exporter->file, error);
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
    uint8_t *bytes = exporter->bytes = calloc(MAX_MADE_HEADER, 1);
    if (!bytes)
        return FAIL_MEMORY(error);
    exporter->header_size = (size_t)(kind->dialect->make_header(bytes, &wanted) - bytes);
    TRY(parse_header(exporter, error));
    exporter->file.format = input->format; /* a legacy WAV header rounds the depth up */
    if (!wanted.has_usual_speakers && !exporter->file.has_mask)
        cf_warn(&options->warner, "this kind of file cannot keep the channel mask 0x%04X",
                wanted.mask);
    put_placeholders(exporter);
    return CUFLAC_OK;
}

/* The block's data if it is an application block with the dialect's id, and else nothing. */
static struct view chunk_in(const struct block *block, const struct dialect *dialect)
{
    if (block->type != FLAC__METADATA_TYPE_APPLICATION || !dialect->foreign_id ||
        memcmp(block->data, dialect->foreign_id, 4) != 0)
        return view_of_string("");
    return (struct view){block->data + 4, block->length - 4};
}

/* The signature of the file whose chunks are kept in the blocks, or null. */
static const struct signature *kept_signature(const struct blocks *blocks)
{
    for (size_t i = 0; i < blocks->count; i++)
        for (const struct signature *known = cf_signatures; known->name; known++)
            if (view_matches(chunk_in(blocks->items[i], known->dialect), known->pattern))
                return known;
    return NULL;
}

bool cf_export_foreign_container(const struct blocks *blocks, enum container *container)
{
    const struct signature *signature = kept_signature(blocks);
    if (signature)
        *container = signature->container;
    return signature != NULL;
}

static cuflac_status restore_header(struct exporter *exporter, const struct input_info *input,
                                    const struct dialect *dialect, struct error *error)
{
    size_t size = 0;
    for (size_t i = 0; i < input->blocks.count; i++)
        size += chunk_in(input->blocks.items[i], dialect).size;
    uint8_t *to = exporter->bytes = malloc(size + 1);
    if (!to)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < input->blocks.count; i++) {
        struct view chunk = chunk_in(input->blocks.items[i], dialect);
        to = put_bytes(to, chunk.data, chunk.size);
        if (exporter->header_size == 0 && view_matches(chunk, dialect->audio_id))
            exporter->header_size = (size_t)(to - exporter->bytes);
    }
    exporter->trailer_size = size - exporter->header_size;

    const struct chunked_file *file = &exporter->file;
    cuflac_status status = parse_header(exporter, error);
    if (status == CUFLAC_ERROR_MEMORY)
        return status;
    if (status != CUFLAC_OK || file->is_compressed || !file->dialect->foreign_id ||
        file->format_offset > file->audio_chunk || file->audio_start != exporter->header_size ||
        !same_format(&file->format, &input->format))
        return FAIL(error, CUFLAC_ERROR_INPUT,
                    "the foreign metadata is damaged, or belongs to other audio; decode without "
                    "restoring it");

    /* Leave a header alone if its sizes add up, even if the audio's size includes its padding. */
    exporter->stated_size = file->audio_size - file->audio_size % file_stride(file);
    if (file->stated_end != file_size(exporter, exporter->stated_size))
        put_placeholders(exporter);
    return CUFLAC_OK;
}

static cuflac_status prepare(struct exporter *exporter, const struct input_info *input,
                             struct error *error)
{
    static const char mismatch[] = "the foreign metadata is for another kind of output file";
    const struct export_options *options = &exporter->options;
    const struct signature *kept =
        options->foreign == FOREIGN_DROP ? NULL : kept_signature(&input->blocks);
    bool restores = kept && (kept->container == options->container ||
                             (is_aiff(kept->container) && is_aiff(options->container)));
    if (!restores && options->foreign == FOREIGN_KEEP)
        return FAIL(error, CUFLAC_ERROR_INPUT, "%s",
                    kept ? mismatch : "there is no foreign metadata to restore");
    if (!restores && kept)
        cf_warn(&options->warner, "%s, and is left out", mismatch);

    if (options->container == CONTAINER_RAW) {
        exporter->file.format = input->format;
        exporter->file.storage = raw_storage(&input->format, &options->raw_layout);
        return CUFLAC_OK;
    }
    TRY(restores ? restore_header(exporter, input, kept->dialect, error)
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
        free(exporter->bytes);
    free(exporter);
}

/* ---- Writing ---- */

static cuflac_status put(const struct exporter *exporter, const uint8_t *data, size_t size,
                         struct error *error)
{
    return size > 0 ? exporter->options.write(exporter->options.user, data, size, error)
                    : CUFLAC_OK;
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
    const struct pcm_format *format = &exporter->file.format;
    const struct storage *storage = &exporter->file.storage;
    if (exporter->written == 0 && samples > 0)
        TRY(put(exporter, exporter->bytes, exporter->header_size, error));
    if (storage->right_justified || format->depth == 8 * storage->width)
        return put_samples(exporter, pcm, samples, error);

    uint8_t wide[WIDENING_BUFFER_SIZE];
    for (size_t count; samples > 0; samples -= count, pcm += count * pcm_stride(format)) {
        count = (size_t)min_u64(samples, sizeof wide / file_stride(&exporter->file));
        cf_widen_values(pcm, format, count * format->channels,
                        (int32_t)storage->width + CUFLAC_LEFT_JUSTIFIED, wide);
        TRY(put_samples(exporter, wide, count, error));
    }
    return CUFLAC_OK;
}

cuflac_status cf_export_finish(struct exporter *exporter, struct error *error)
{
    static const uint8_t nulls[8];
    const struct export_options *options = &exporter->options;
    if (!exporter->file.dialect)
        return CUFLAC_OK;
    if (exporter->written == 0) {
        TRY(state_size(exporter, 0, error));
        TRY(put(exporter, exporter->bytes, exporter->header_size, error));
    }

    /* Behind a placeholder size, a reader would take padding for audio, so none is written. */
    if (options->seek || exporter->stated_size != UNKNOWN_SIZE || exporter->trailer_size > 0)
        TRY(put(exporter, nulls, padding_size(&exporter->file, exporter->written), error));
    TRY(put(exporter, exporter->bytes + exporter->header_size, exporter->trailer_size, error));
    if (exporter->stated_size == exporter->written)
        return CUFLAC_OK;
    if (options->seek) {
        TRY(state_size(exporter, exporter->written, error));
        TRY(options->seek(options->user, 0, error));
        TRY(put(exporter, exporter->bytes, exporter->header_size, error));
        return options->seek(options->user, file_size(exporter, exporter->written), error);
    }
    if (exporter->stated_size != UNKNOWN_SIZE)
        cf_warn(&options->warner, "the audio's length is not the one in the header, which cannot "
                                  "be corrected on a pipe");
    return CUFLAC_OK;
}
