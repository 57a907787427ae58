/* Edits the tags through libFLAC's metadata chain, which also copies the frames. */
#include "batch/gain/retag.h"

#include "batch/job/output.h"
#include "os/attributes.h"
#include "os/folder.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const struct {
    const char *name;
    size_t offset;
} fields[] = {
    {"REPLAYGAIN_TRACK_GAIN", offsetof(struct gain_tags, track.gain)},
    {"REPLAYGAIN_TRACK_PEAK", offsetof(struct gain_tags, track.peak)},
    {"REPLAYGAIN_ALBUM_GAIN", offsetof(struct gain_tags, album.gain)},
    {"REPLAYGAIN_ALBUM_PEAK", offsetof(struct gain_tags, album.peak)},
};

enum {
    FIELDS = sizeof fields / sizeof *fields
};

/* In whole numbers, since the caller's locale may write a decimal comma. */
struct gain_text cf_gain_text(struct gain gain)
{
    struct gain_text text;
    long hundredths = lround(gain.decibels * 100), peak = lround(gain.peak * 1e8);
    snprintf(text.gain, sizeof text.gain, "%c%ld.%02ld dB", hundredths < 0 ? '-' : '+',
             labs(hundredths) / 100, labs(hundredths) % 100);
    snprintf(text.peak, sizeof text.peak, "%ld.%08ld", peak / 100000000, peak % 100000000);
    return text;
}

cuflac_status cf_set_gain_tags(struct blocks *blocks, const struct gain_tags *tags,
                               struct error *error)
{
    cf_blocks_remove_tag(blocks, "REPLAYGAIN_REFERENCE_LOUDNESS");
    for (size_t i = 0; i < FIELDS; i++) {
        const char *value = (const char *)tags + fields[i].offset;
        cf_blocks_remove_tag(blocks, fields[i].name);
        if (*value)
            TRY(cf_blocks_add_tag(blocks, fields[i].name, value, error));
    }
    return CUFLAC_OK;
}

static void summarise_tags(FLAC__StreamMetadata *block, struct flac_summary *summary)
{
    struct blocks tags = {.tags = block};
    for (size_t i = 0; i < FIELDS; i++) {
        const char *value = cf_blocks_tag(&tags, fields[i].name);
        sscanf(value ? value : "", "%31[ -~]", (char *)&summary->gain + fields[i].offset);
    }
    summary->has_cue_sheet |= cf_blocks_tag(&tags, "CUESHEET") != NULL;
    FLAC__metadata_object_delete(block);
}

/* This iterator seeks past the pictures, which a chain would read. */
struct flac_summary cf_summarise_flac(const char *path)
{
    struct flac_summary summary = {0};
    char name[MAX_PATH_SIZE];
    FLAC__Metadata_SimpleIterator *blocks =
        cf_path_for_fopen(path, name) == 0 ? FLAC__metadata_simple_iterator_new() : NULL;
    for (bool more = blocks && FLAC__metadata_simple_iterator_init(blocks, name, true, false); more;
         more = FLAC__metadata_simple_iterator_next(blocks)) {
        FLAC__MetadataType type = FLAC__metadata_simple_iterator_get_block_type(blocks);
        FLAC__StreamMetadata *tags;
        summary.has_picture |= type == FLAC__METADATA_TYPE_PICTURE;
        summary.has_cue_sheet |= type == FLAC__METADATA_TYPE_CUESHEET;
        if (type == FLAC__METADATA_TYPE_VORBIS_COMMENT &&
            (tags = FLAC__metadata_simple_iterator_get_block(blocks)))
            summarise_tags(tags, &summary);
    }
    if (blocks)
        FLAC__metadata_simple_iterator_delete(blocks);
    return summary;
}

/* ---- The old file ---- */

struct old_file {
    file_handle file;
    struct file_info info;
    uint64_t position;
    int failure;
    FLAC__Metadata_Chain *chain;
    FLAC__Metadata_Iterator *iterator; /* at the tags */
};

static size_t read_old(void *data, size_t size, size_t count, FLAC__IOHandle handle)
{
    struct old_file *old = handle;
    size_t bytes = 0;
    if (!old->failure)
        old->failure = cf_file_read_at(old->file, old->position, data, size * count, &bytes);
    old->position += bytes;
    return size > 0 ? bytes / size : 0;
}

static int seek_old(FLAC__IOHandle handle, FLAC__int64 offset, int whence)
{
    struct old_file *old = handle;
    uint64_t start = whence == SEEK_CUR ? old->position : whence == SEEK_END ? old->info.size : 0;
    old->position = start + (uint64_t)offset;
    return 0;
}

static FLAC__int64 tell_old(FLAC__IOHandle handle)
{
    return (FLAC__int64)((const struct old_file *)handle)->position;
}

static int at_end_of_old(FLAC__IOHandle handle)
{
    const struct old_file *old = handle;
    return old->position >= old->info.size;
}

static const FLAC__IOCallbacks reading = {
    .read = read_old, .seek = seek_old, .tell = tell_old, .eof = at_end_of_old};

static cuflac_status fail_chain(const struct old_file *old, struct error *error)
{
    if (FLAC__metadata_chain_status(old->chain) ==
        FLAC__METADATA_CHAIN_STATUS_MEMORY_ALLOCATION_ERROR)
        return FAIL_MEMORY(error);
    TRY(cf_check(error, old->failure, "cannot read the output back"));
    return FAIL_SYSTEM(error, 0, "cannot read the output back");
}

/* Adds an empty block after the iterator's, and moves the iterator to it. */
static cuflac_status insert_block(struct old_file *old, FLAC__MetadataType type,
                                  struct error *error)
{
    FLAC__StreamMetadata *block = FLAC__metadata_object_new(type);
    if (block && FLAC__metadata_iterator_insert_block_after(old->iterator, block))
        return CUFLAC_OK;
    if (block)
        FLAC__metadata_object_delete(block);
    return FAIL_MEMORY(error);
}

/* Close it even if this fails. */
static cuflac_status open_old(struct old_file *old, const char *path, struct error *error)
{
    *old = (struct old_file){0};
    TRY(cf_check(error, cf_file_open(path, &old->file), "cannot read the output back"));
    TRY(cf_check(error, cf_file_info(old->file, &old->info), "cannot read the output back"));
    old->chain = FLAC__metadata_chain_new();
    old->iterator = FLAC__metadata_iterator_new();
    if (!old->chain || !old->iterator)
        return FAIL_MEMORY(error);
    if (!FLAC__metadata_chain_read_with_callbacks(old->chain, old, reading))
        return fail_chain(old, error);

    FLAC__metadata_iterator_init(old->iterator, old->chain);
    while (FLAC__metadata_iterator_get_block_type(old->iterator) !=
           FLAC__METADATA_TYPE_VORBIS_COMMENT)
        if (!FLAC__metadata_iterator_next(old->iterator))
            return insert_block(old, FLAC__METADATA_TYPE_VORBIS_COMMENT, error);
    return CUFLAC_OK;
}

static void close_old(struct old_file *old)
{
    if (old->iterator)
        FLAC__metadata_iterator_delete(old->iterator);
    if (old->chain)
        FLAC__metadata_chain_delete(old->chain);
    cf_file_close(old->file);
}

/* ---- The copy ---- */

struct copy {
    struct output output;
    const atomic_bool *cancelled;
    struct error *error;
    cuflac_status written;
};

static size_t write_copy(const void *data, size_t size, size_t count, FLAC__IOHandle handle)
{
    struct copy *copy = handle;
    if (copy->written == CUFLAC_OK)
        copy->written = check_cancelled(copy->cancelled, copy->error);
    if (copy->written == CUFLAC_OK)
        copy->written = cf_output_write(&copy->output, data, size * count, copy->error);
    return copy->written == CUFLAC_OK ? count : 0;
}

static cuflac_status set_tags(struct old_file *old, const struct gain_tags *tags,
                              struct error *error)
{
    FLAC__StreamMetadata *block = FLAC__metadata_iterator_get_block(old->iterator);
    /* libFLAC would write the length that it read, but not the spare bytes that it counts. */
    block->length = cf_block_tags_length(block);
    TRY(cf_set_gain_tags(&(struct blocks){.tags = block}, tags, error));

    /* libFLAC copies only if the header's size has changed. */
    if (!FLAC__metadata_chain_check_if_tempfile_needed(old->chain, false))
        TRY(insert_block(old, FLAC__METADATA_TYPE_PADDING, error));
    return CUFLAC_OK;
}

static cuflac_status write_and_replace(struct copy *copy, struct old_file *old, const char *path)
{
    struct output *output = &copy->output;
    struct error *error = copy->error;
    TRY(cf_output_examine(output, path, copy->cancelled, error));
    TRY(cf_output_open(output, OUTPUT_PRIVATE, false, error));
    if (!FLAC__metadata_chain_write_with_callbacks_and_tempfile(
            old->chain, false, old, reading, copy, (FLAC__IOCallbacks){.write = write_copy}))
        return copy->written != CUFLAC_OK ? copy->written : fail_chain(old, error);

    TRY(cf_output_flush(output, error));
    TRY(cf_copy_all_attributes(old->file, &old->info, &output->staged, error));
    file_let_go(&old->file);
    TRY(cf_output_seal(output, true, error));
    TRY(cf_output_publish(output, true, error));
    return cf_sync_name(output->path, false, error);
}

cuflac_status cf_retag(const char *path, const struct gain_tags *tags, uint64_t *size,
                       const atomic_bool *cancelled, struct error *error)
{
    struct old_file old;
    struct copy copy = {.output.staged.file = NO_FILE, .cancelled = cancelled, .error = error};
    cuflac_status status = open_old(&old, path, error);
    if (status == CUFLAC_OK && old.info.size != *size)
        status = FAIL(error, CUFLAC_ERROR_SYSTEM, "the output was changed by someone else");
    if (status == CUFLAC_OK)
        status = set_tags(&old, tags, error);
    if (status == CUFLAC_OK)
        status = write_and_replace(&copy, &old, path);
    if (status == CUFLAC_OK)
        *size = copy.output.size;
    close_old(&old);
    return cf_output_close(&copy.output, status, error);
}
