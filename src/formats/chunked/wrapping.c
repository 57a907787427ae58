/* Joins the chunks that foreign.c kept, and sets the size fields of the WAV and AIFF families. */
#include "formats/chunked/wrapping.h"

#include "formats/chunked/chunk.h"

#include <stdlib.h>

/* The block's data if it is an application block with the dialect's id, and else nothing. */
static struct view chunk_in(const FLAC__StreamMetadata *block, const struct dialect *dialect)
{
    const FLAC__StreamMetadata_Application *application = &block->data.application;
    if (block->type != FLAC__METADATA_TYPE_APPLICATION || block->length <= sizeof application->id ||
        memcmp(application->id, dialect->foreign_id, sizeof application->id) != 0)
        return (struct view){NULL, 0};
    return (struct view){application->data, block->length - sizeof application->id};
}

const struct signature *cf_kept_signature(const struct blocks *blocks)
{
    for (size_t i = 0; i < blocks->count; i++) {
        for (const struct signature *known = cf_signatures; known->name; known++) {
            if (known->dialect->foreign_id &&
                view_matches(chunk_in(blocks->items[i], known->dialect), known->pattern))
                return known;
        }
    }
    return NULL;
}

cuflac_status cf_wrapping_restore(const struct blocks *blocks, struct wrapping *wrapping,
                                  struct error *error)
{
    const struct dialect *dialect = cf_kept_signature(blocks)->dialect;
    size_t size = 0;
    for (size_t i = 0; i < blocks->count; i++)
        size += chunk_in(blocks->items[i], dialect).size;
    *wrapping = (struct wrapping){.bytes = malloc(size + 1)};
    if (!wrapping->bytes)
        return FAIL_MEMORY(error);

    size = 0;
    for (size_t i = 0; i < blocks->count; i++) {
        struct view chunk = chunk_in(blocks->items[i], dialect);
        if (chunk.size > 0)
            memcpy(wrapping->bytes + size, chunk.data, chunk.size);
        size += chunk.size;
        if (wrapping->header_size == 0 && view_matches(chunk, dialect->audio_id))
            wrapping->header_size = size;
    }
    wrapping->trailer_size = size - wrapping->header_size;
    return CUFLAC_OK;
}

size_t cf_wrapping_padding(const struct chunked_file *file, uint64_t audio_size)
{
    uint64_t body_size = file->audio_start - file->audio_body + audio_size;
    return (size_t)(-body_size & (file->dialect->alignment - 1));
}

uint64_t cf_wrapping_file_size(const struct chunked_file *file, uint64_t audio_size,
                               uint64_t trailer_size)
{
    return file->audio_start + audio_size + cf_wrapping_padding(file, audio_size) + trailer_size;
}

bool cf_wrapping_can_hold(const struct chunked_file *file, uint64_t file_size)
{
    return file->dialect->size_size == 8 || file->ds64_offset > 0 || file_size - 8 <= UINT32_MAX;
}

/* Sets the size fields of the whole container and of the audio chunk. */
static void put_sizes(uint8_t *bytes, const struct chunked_file *file, uint64_t whole,
                      uint64_t audio)
{
    const struct dialect *dialect = file->dialect;
    put_number(bytes + dialect->id_size, whole, dialect->size_size, dialect->big_endian);
    put_number(bytes + file->audio_chunk + dialect->id_size, audio, dialect->size_size,
               dialect->big_endian);
}

void cf_wrapping_set_sizes(uint8_t *bytes, const struct chunked_file *file, uint64_t audio_size,
                           uint64_t file_size)
{
    uint64_t samples = audio_size / file_stride(file);
    uint64_t audio_end = file->audio_start + audio_size;
    if (file->ds64_offset > 0) {
        put_sizes(bytes, file, UINT32_MAX, UINT32_MAX);
        uint8_t *to = put_le(bytes + file->ds64_offset, file_size - 8, 8);
        put_le(put_le(to, audio_size, 8), samples, 8);
    } else if (file->dialect->size_counts_header) {
        put_sizes(bytes, file, file_size, audio_end - file->audio_chunk);
    } else {
        put_sizes(bytes, file, file_size - 8, audio_end - file->audio_body);
    }
    if (is_aiff(file->container))
        put_be(bytes + file->format_offset + 2, samples, 4);
}

void cf_wrapping_set_placeholders(uint8_t *bytes, const struct chunked_file *file)
{
    /* ffmpeg takes neither 0 nor the largest number for a 64-bit size. */
    uint64_t size = is_aiff(file->container)
                        ? AIFF_PLACEHOLDER - AIFF_PLACEHOLDER % pcm_stride(&file->format)
                        : HUGE_SIZE;
    uint64_t file_size = cf_wrapping_file_size(file, size, 0);
    if (cf_wrapping_can_hold(file, file_size))
        cf_wrapping_set_sizes(bytes, file, size, file_size);
    else
        put_sizes(bytes, file, UINT32_MAX, UINT32_MAX);
}
