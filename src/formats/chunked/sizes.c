/* The size fields of WAV, RF64, Wave64, AIFF and AIFF-C. */
#include "formats/chunked/sizes.h"

#include "formats/chunked/chunk.h"

size_t cf_sizes_padding(const struct chunked_file *file, uint64_t audio_size)
{
    uint64_t body_size = file->audio_start - file->audio_body + audio_size;
    return (size_t)(-body_size & (file->dialect->alignment - 1));
}

uint64_t cf_sizes_of_file(const struct chunked_file *file, uint64_t audio_size,
                          uint64_t trailer_size)
{
    return file->audio_start + audio_size + cf_sizes_padding(file, audio_size) + trailer_size;
}

bool cf_sizes_can_hold(const struct chunked_file *file, uint64_t file_size)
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

void cf_sizes_set(uint8_t *bytes, const struct chunked_file *file, uint64_t audio_size,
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

void cf_sizes_set_placeholders(uint8_t *bytes, const struct chunked_file *file)
{
    /* ffmpeg takes neither 0 nor the largest number for a 64-bit size. */
    uint64_t size = is_aiff(file->container)
                        ? AIFF_PLACEHOLDER - AIFF_PLACEHOLDER % pcm_stride(&file->format)
                        : HUGE_SIZE;
    uint64_t file_size = cf_sizes_of_file(file, size, 0);
    if (cf_sizes_can_hold(file, file_size))
        cf_sizes_set(bytes, file, size, file_size);
    else
        put_sizes(bytes, file, UINT32_MAX, UINT32_MAX);
}
