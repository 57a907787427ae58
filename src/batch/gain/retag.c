/* Edits the tags through libFLAC's metadata chain, which also copies the frames. */
#include "batch/gain/retag.h"

#include "batch/job/output.h"
#include "flac/metadata/blocks.h"
#include "os/attributes.h"
#include "os/path.h"
#include "os/wait.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

struct copy {
    FILE *old;
    FLAC__Metadata_Chain *chain;
    FLAC__Metadata_Iterator *iterator;
    struct output output;
    const atomic_bool *cancelled;
    struct error *error;
    cuflac_status written;
};

static size_t read_old(void *data, size_t size, size_t count, FLAC__IOHandle file)
{
    return fread(data, size, count, file);
}

static int seek_old(FLAC__IOHandle file, FLAC__int64 offset, int whence)
{
    return fseeko(file, (off_t)offset, whence);
}

static FLAC__int64 tell_old(FLAC__IOHandle file)
{
    return ftello(file);
}

static int at_end_of_old(FLAC__IOHandle file)
{
    return feof(file);
}

static size_t write_copy(const void *data, size_t size, size_t count, FLAC__IOHandle handle)
{
    struct copy *copy = handle;
    if (copy->written == CUFLAC_OK)
        copy->written = check_cancelled(copy->cancelled, copy->error);
    if (copy->written == CUFLAC_OK)
        copy->written = cf_output_write(&copy->output, data, size * count, copy->error);
    return copy->written == CUFLAC_OK ? count : 0;
}

static const FLAC__IOCallbacks reading = {
    .read = read_old, .seek = seek_old, .tell = tell_old, .eof = at_end_of_old};

static cuflac_status fail_chain(struct copy *copy)
{
    if (copy->written != CUFLAC_OK)
        return copy->written;
    if (FLAC__metadata_chain_status(copy->chain) ==
        FLAC__METADATA_CHAIN_STATUS_MEMORY_ALLOCATION_ERROR)
        return FAIL_MEMORY(copy->error);
    return FAIL(copy->error, CUFLAC_ERROR_SYSTEM, "cannot read the output back");
}

/* Adds an empty block after the iterator's, and moves the iterator to it. */
static cuflac_status insert_block(struct copy *copy, FLAC__MetadataType type)
{
    FLAC__StreamMetadata *block = FLAC__metadata_object_new(type);
    if (block && FLAC__metadata_iterator_insert_block_after(copy->iterator, block))
        return CUFLAC_OK;
    if (block)
        FLAC__metadata_object_delete(block);
    return FAIL_MEMORY(copy->error);
}

static cuflac_status find_tags(struct copy *copy)
{
    FLAC__metadata_iterator_init(copy->iterator, copy->chain);
    while (FLAC__metadata_iterator_get_block_type(copy->iterator) !=
           FLAC__METADATA_TYPE_VORBIS_COMMENT)
        if (!FLAC__metadata_iterator_next(copy->iterator))
            return insert_block(copy, FLAC__METADATA_TYPE_VORBIS_COMMENT);
    return CUFLAC_OK;
}

/* In whole numbers, since the caller's locale may write a decimal comma. */
static cuflac_status add_gain(FLAC__StreamMetadata *tags, const char *scope, struct gain gain,
                              struct error *error)
{
    struct blocks blocks = {.items = &tags, .count = 1};
    long hundredths = lround(gain.decibels * 100), peak = lround(gain.peak * 1e8);
    char name[32], value[48];

    snprintf(name, sizeof name, "REPLAYGAIN_%s_GAIN", scope);
    snprintf(value, sizeof value, "%c%ld.%02ld dB", hundredths < 0 ? '-' : '+',
             labs(hundredths) / 100, labs(hundredths) % 100);
    TRY(cf_blocks_add_tag(&blocks, name, value, error));

    snprintf(name, sizeof name, "REPLAYGAIN_%s_PEAK", scope);
    snprintf(value, sizeof value, "%ld.%08ld", peak / 100000000, peak % 100000000);
    return cf_blocks_add_tag(&blocks, name, value, error);
}

static cuflac_status set_tags(FLAC__StreamMetadata *tags, const struct retag *retag,
                              struct error *error)
{
    static const char *const stale[] = {"REPLAYGAIN_TRACK_GAIN", "REPLAYGAIN_TRACK_PEAK",
                                        "REPLAYGAIN_ALBUM_GAIN", "REPLAYGAIN_ALBUM_PEAK",
                                        "REPLAYGAIN_REFERENCE_LOUDNESS"};
    for (size_t i = 0; i < sizeof stale / sizeof *stale; i++)
        if (FLAC__metadata_object_vorbiscomment_remove_entries_matching(tags, stale[i]) < 0)
            return FAIL_MEMORY(error);
    TRY(add_gain(tags, "TRACK", retag->track, error));
    return retag->has_album ? add_gain(tags, "ALBUM", retag->album, error) : CUFLAC_OK;
}

static cuflac_status write_and_replace(struct copy *copy, struct stat *file)
{
    struct output *output = &copy->output;
    struct error *error = copy->error;

    /* libFLAC copies only if the header's size has changed. */
    if (!FLAC__metadata_chain_check_if_tempfile_needed(copy->chain, false))
        TRY(insert_block(copy, FLAC__METADATA_TYPE_PADDING));
    TRY(cf_output_open(output, S_IRUSR | S_IWUSR, false, error));
    if (!FLAC__metadata_chain_write_with_callbacks_and_tempfile(
            copy->chain, false, copy->old, reading, copy, (FLAC__IOCallbacks){.write = write_copy}))
        return fail_chain(copy);
    if (ferror(copy->old))
        return fail_chain(copy);

    TRY(cf_output_flush(output, error));
    TRY(cf_copy_all_attributes(fileno(copy->old), &output->found, output->file.fd, error));
    TRY(cf_output_seal(output, true, error));
    TRY(cf_output_publish(output, true, NULL, error));
    if (fstat(output->file.fd, file) != 0)
        return FAIL_SYSTEM(error, errno, "cannot examine the output");
    return cf_path_sync_entry(output->path, error);
}

static cuflac_status make_copy(struct copy *copy, const char *path, const struct retag *retag,
                               struct stat *file)
{
    struct error *error = copy->error;
    TRY(cf_output_examine(&copy->output, path, copy->cancelled, error));
    if (copy->output.kind != OUTPUT_EXISTING || !same_file(&copy->output.found, file))
        return FAIL(error, CUFLAC_ERROR_SYSTEM, "the output was moved or replaced by someone else");
    copy->old = fopen(path, "rbe");
    if (!copy->old)
        return FAIL_SYSTEM(error, errno, "cannot read the output back");
    copy->chain = FLAC__metadata_chain_new();
    copy->iterator = FLAC__metadata_iterator_new();
    if (!copy->chain || !copy->iterator)
        return FAIL_MEMORY(error);
    if (!FLAC__metadata_chain_read_with_callbacks(copy->chain, copy->old, reading))
        return fail_chain(copy);

    TRY(find_tags(copy));
    FLAC__StreamMetadata *tags = FLAC__metadata_iterator_get_block(copy->iterator);
    if (retag->only_if_missing &&
        FLAC__metadata_object_vorbiscomment_find_entry_from(tags, 0, "REPLAYGAIN_ALBUM_GAIN") >= 0)
        return CUFLAC_OK;
    TRY(set_tags(tags, retag, error));
    return write_and_replace(copy, file);
}

cuflac_status cf_retag(const char *path, const struct retag *retag, struct stat *file,
                       struct error *error)
{
    struct copy copy = {.cancelled = retag->cancelled, .error = error};
    cuflac_status status =
        cf_output_close(&copy.output, make_copy(&copy, path, retag, file), error);
    if (copy.iterator)
        FLAC__metadata_iterator_delete(copy.iterator);
    if (copy.chain)
        FLAC__metadata_chain_delete(copy.chain);
    if (copy.old)
        fclose(copy.old);
    if (status != CUFLAC_OK)
        return FAIL(error, status, "encoded, but without ReplayGain: %.450s", error->message);
    return CUFLAC_OK;
}
