/*
 * Keeps a file's chunks in the way that flac keeps foreign metadata. The file header and each
 * chunk, with its padding, get an application block. Of the audio chunk, only the part before the
 * samples is kept.
 */
#include "formats/chunked/walk.h"

#include <stdlib.h>

enum {
    MAX_KEPT_CHUNK = MAX_BLOCK_LENGTH - 4,
    MAX_KEPT_SIZE = 48 << 20
};

cuflac_status cf_foreign_start(struct chunked_file *file)
{
    const struct dialect *dialect = file->dialect;
    enum foreign_mode mode = file->input->options.foreign;
    bool has_chunks = dialect && dialect->foreign_id;
    file->keeps_foreign = mode == FOREIGN_KEEP || (mode == FOREIGN_KEEP_IF_PRESENT && has_chunks);
    file->input->info.can_keep_foreign = true;
    if (!has_chunks)
        return cf_foreign_give_up(file, "only WAV, RF64, Wave64 and AIFF have any");
    if (file->source->seekable)
        return CUFLAC_OK;

    /* The FLAC file stores even the last chunks before its audio, so read the whole pipe now. */
    if (file->keeps_foreign)
        TRY(cf_source_hold_rest(file->source));
    return file->source->seekable
               ? CUFLAC_OK
               : cf_foreign_give_up(file, "the input is a long pipe; give the file's name instead");
}

cuflac_status cf_foreign_give_up(struct chunked_file *file, const char *reason)
{
    file->input->info.can_keep_foreign = false;
    if (file->keeps_foreign)
        return REFUSE(file->input, "cannot keep foreign metadata: %s", reason);
    return CUFLAC_OK;
}

cuflac_status cf_foreign_keep(struct chunked_file *file, uint64_t offset, uint64_t size,
                              size_t padding)
{
    if (!file->keeps_foreign)
        return CUFLAC_OK;
    if (size + padding > MAX_KEPT_CHUNK)
        return cf_foreign_give_up(file, "a chunk is over FLAC's limit of 16 MiB");
    size_t total = (size_t)size + padding;
    file->foreign_size += total;
    if (file->foreign_size > MAX_KEPT_SIZE)
        return cf_foreign_give_up(file, "the chunks are over the limit of 48 MiB");

    struct view view = cf_source_peek(file->source, offset, size);
    if (view.size < size)
        return cf_foreign_give_up(file, "a chunk is truncated");
    uint8_t *padded = calloc(1, total);
    if (!padded)
        return FAIL_MEMORY(&file->input->error);
    memcpy(padded, view.data, view.size);
    cuflac_status status = cf_blocks_add_application(&file->input->info.blocks,
                                                     (const uint8_t *)file->dialect->foreign_id,
                                                     padded, total, &file->input->error);
    free(padded);
    return status;
}

void cf_foreign_finish(struct chunked_file *file)
{
    if (file->start > 0 || file->has_loose_tags || file->has_stray_data)
        file->input->info.can_keep_foreign = false;
    if (!file->keeps_foreign)
        return;

    /* Restoring pads the audio with nulls, and works every size out afresh. */
    uint64_t size = file->input->info.samples * file_stride(file);
    uint64_t end = file->audio_start + size;
    size_t padding = (size_t)((file->audio_body - end) & (file->dialect->alignment - 1));
    if (file->is_irregular || file->start > 0 || size != file->audio_size ||
        file->stated_end != file->source->size ||
        !view_is_null(cf_source_peek(file->source, end, padding)))
        cf_warn(&file->input->options.warner,
                "the file has wrong sizes, wrong padding or data outside its chunks: the chunks "
                "are kept, but decoding may give a corrected file, not the same bytes");
    cf_tags_forget_losses(file->tags);
    if (file->has_stray_data)
        cf_tags_note_lost(file->tags, "the data behind its last chunk");
    if (file->start > 0 || file->has_loose_tags)
        cf_tags_note_quietly(file->tags, "the ID3 or APE tags outside its chunks");
    else
        file->input->info.has_latin1_tags = false;
}
