/* Tells chunks, tags and padding behind the audio from data that may be more audio. */
#include "formats/chunked/walk.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    SECTOR_SIZE = 512,
    NOISE_TEST_SIZE = 2048,
    NOISE_STEP = 16 /* the mean change in the top byte. Random bytes have 64, and text about 30 */
};

bool cf_looks_like_noise(struct chunked_file *file, uint64_t offset, uint64_t size)
{
    struct view bytes = cf_source_peek(file->source, offset, min_u64(size, NOISE_TEST_SIZE));
    size_t stride = file_stride(file), sum = 0, count = 0;
    size_t top = file->storage.big_endian ? 0 : file->storage.width - 1;
    for (; top + stride < bytes.size; top += stride, count++)
        sum += (size_t)abs((int8_t)(bytes.data[top + stride] - bytes.data[top]));
    return sum > NOISE_STEP * count;
}

/*
 * The cause for a wrong length makes the program suggest reading on, so it is given only if the
 * data may be audio.
 */
static cuflac_status refuse_excess(struct chunked_file *file, bool may_be_audio)
{
    if (file->has_second_header)
        return REFUSE(file->input,
                      "there is a second file beyond the declared size of %" PRIu64 " bytes of "
                      "audio; split the input there",
                      file->audio_size);
    return REFUSE_BECAUSE(file->input, may_be_audio ? length_cause(file) : CUFLAC_CAUSE_OTHER,
                          "there is audio beyond the declared size of %" PRIu64 " bytes, or other "
                          "data that cannot be told from it",
                          file->audio_size);
}

/* Whether the rest of the input is too little, or too empty, to be audio. */
static bool is_harmless(struct chunked_file *file, bool follows_audio)
{
    struct source *source = file->source;
    size_t stride = file_stride(file), nulls = cf_count_final_nulls(source, source->position);
    uint64_t left = source->size - source->position;
    if (!follows_audio)
        return left < file->dialect->id_size + file->dialect->size_size || nulls > 0;
    return left < stride || nulls % stride != 0 ||
           (nulls > 0 && (nulls <= file->max_final_nulls || source->size % SECTOR_SIZE == 0));
}

/*
 * Skips data that is no chunk or tag, if it lies before `remains_end`. It is always refused if it
 * starts like another file or another chunk of audio.
 */
static cuflac_status pass_remains(struct chunked_file *file, bool may_be_audio,
                                  uint64_t remains_end)
{
    const char *audio_id = file->dialect->audio_id;
    struct source *source = file->source;
    struct view id = cf_source_peek(source, source->position, 5); /* perhaps behind a pad byte */
    file->has_second_header |= view_find(id, file->first_bytes, 4) != NULL;
    bool is_audio_chunk = audio_id && view_find(id, audio_id, 4);
    if (source->position >= remains_end || file->has_second_header || is_audio_chunk)
        return refuse_excess(file, may_be_audio && !is_audio_chunk);
    file->has_stray_data = true;
    cf_tags_note_broken(file->tags, "the last chunk");
    return cf_source_seek(source, remains_end);
}

/*
 * Junk behind a known chunk is taken for the remains of an older version of that chunk, up to the
 * end that the container states. Junk directly behind the audio may be more audio.
 */
cuflac_status cf_trailer_read(struct chunked_file *file)
{
    struct source *source = file->source;
    uint64_t audio_end = file->extent.chunk_end;
    bool may_be_audio =
        file->extent.starts_as_noise || !cf_looks_like_noise(file, audio_end, UINT64_MAX);
    struct item item = cf_audio_item(file, audio_end);
    cf_walk_pass(file, &item);

    uint64_t end = file->stated_end - audio_end <= MAX_BEFORE_AUDIO ? file->stated_end : 0;
    uint64_t remains_end = 0;
    for (bool follows_audio = true;; follows_audio = may_be_audio = false) {
        item = cf_item_at(file, source->position);
        if (item.kind == ITEM_END)
            return CUFLAC_OK;
        if (item.kind == ITEM_JUNK) {
            file->is_irregular = true;
            if (is_harmless(file, follows_audio))
                return cf_source_seek(source, source->size);
            TRY(pass_remains(file, may_be_audio, remains_end));
            remains_end = 0;
            continue;
        }
        bool is_known = item.kind != ITEM_CHUNK || item.rule;
        TRY(cf_walk_visit(file, &item));
        if (!cf_walk_pass(file, &item)) {
            TRY(source->deferred);
            if (!is_known && source->size > remains_end)
                return refuse_excess(file, may_be_audio);
            cf_tags_note_broken(file->tags, "the last chunk");
        }
        /* What follows a copy of the header is the audio of another file. */
        remains_end = is_known && item.kind != ITEM_HEADER_COPY ? end : 0;
    }
}
