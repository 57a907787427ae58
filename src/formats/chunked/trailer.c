/* Tells chunks, tags and padding behind the audio from data that may be more audio. */
#include "formats/chunked/trailer.h"

#include "formats/chunked/walk.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    SECTOR_SIZE = 512,
    NOISE_TEST_SIZE = 2048,
    NOISE_STEP = 16 /* the mean change in the top byte. Random bytes have 64, and text about 30 */
};

/* Whether the bytes, read as the file's samples, jump about as text and compressed data do. */
static bool is_noise(const struct chunked_file *file, struct view bytes)
{
    size_t stride = file_stride(file), sum = 0, count = 0;
    size_t top = file->storage.big_endian ? 0 : file->storage.width - 1;
    for (; top + stride < bytes.size; top += stride, count++)
        sum += (size_t)abs((int8_t)(bytes.data[top + stride] - bytes.data[top]));
    return sum > NOISE_STEP * count;
}

cuflac_status cf_trailer_note_start(struct chunked_file *file)
{
    struct source *source = file->source;
    struct view start;
    size_t size = (size_t)min_u64(NOISE_TEST_SIZE, source_arrived(source) - source->position);
    TRY(cf_source_view(source, source->position, size, &start));
    start.size = (size_t)min_u64(start.size, file->audio_size);
    file->starts_as_noise = is_noise(file, start);
    return CUFLAC_OK;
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
static cuflac_status is_harmless(struct chunked_file *file, bool follows_audio, bool *harmless)
{
    struct source *source = file->source;
    size_t stride = file_stride(file), nulls;
    TRY(cf_count_final_nulls(source, source->position, &nulls));
    uint64_t left = source->size - source->position;
    if (follows_audio)
        *harmless = left < stride || nulls % stride != 0 ||
                    (nulls && (nulls <= file->max_final_nulls || source->size % SECTOR_SIZE == 0));
    else
        *harmless = left < file->dialect->id_size + file->dialect->size_size || nulls > 0;
    return CUFLAC_OK;
}

/*
 * Skips data that is no chunk or tag, if it is harmless or lies before `remains_end`. It is always
 * refused if it starts like another file or another chunk of audio.
 */
static cuflac_status pass_junk(struct chunked_file *file, bool follows_audio, bool may_be_audio,
                               uint64_t remains_end)
{
    struct source *source = file->source;
    file->is_irregular = true;
    bool harmless;
    TRY(is_harmless(file, follows_audio, &harmless));
    if (harmless)
        return cf_source_seek(source, source->size);
    struct view junk; /* an id, perhaps behind a byte of padding */
    TRY(cf_source_view(source, source->position, sizeof(uint32_t) + 1, &junk));
    file->has_second_header |= view_find(junk, file->first_bytes, sizeof(uint32_t)) != NULL;
    bool is_audio_chunk =
        file->dialect->audio_id && view_find(junk, file->dialect->audio_id, sizeof(uint32_t));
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
cuflac_status cf_trailer_read(struct chunked_file *file, uint64_t audio_end)
{
    struct source *source = file->source;
    struct item item = {.kind = ITEM_CHUNK,
                        .chunk = {.body = file->audio_body, .size = audio_end - file->audio_body}};
    struct view excess;
    TRY(cf_source_view(source, audio_end, NOISE_TEST_SIZE, &excess));
    bool whole, may_be_audio = file->starts_as_noise || !is_noise(file, excess);
    TRY(cf_walk_pass(file, &item, &whole));

    uint64_t end = file->stated_end - audio_end <= MAX_BEFORE_AUDIO ? file->stated_end : 0;
    uint64_t remains_end = 0;
    for (bool follows_audio = true;; follows_audio = may_be_audio = false) {
        TRY(cf_item_at(file, source->position, &item));
        if (item.kind == ITEM_END)
            return CUFLAC_OK;
        if (item.kind == ITEM_JUNK) {
            TRY(pass_junk(file, follows_audio, may_be_audio, remains_end));
            remains_end = 0;
            continue;
        }
        bool is_known = item.kind != ITEM_CHUNK || item.chunk.rule;
        TRY(cf_walk_visit(file, &item));
        TRY(cf_walk_pass(file, &item, &whole));
        if (!whole && !is_known && source->size > remains_end)
            return refuse_excess(file, may_be_audio);
        if (!whole)
            cf_tags_note_broken(file->tags, "the last chunk");
        /* What follows a copy of the header is the audio of another file. */
        remains_end = is_known && item.kind != ITEM_HEADER_COPY ? end : 0;
    }
}
