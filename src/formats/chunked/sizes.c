/* The fields of WAV, RF64, Wave64, AIFF and AIFF-C headers. */
#include "formats/chunked/headers.h"

#include <string.h>

enum {
    DS64_SIZE = 28,
    WAVE64_CHUNK_HEADER_SIZE = 24
};

/* Each of these gives the place after what it has put. */

static uint8_t *put_bytes(uint8_t *to, const void *data, size_t size)
{
    memcpy(to, data, size);
    return to + size;
}

static uint8_t *put_number(uint8_t *to, uint64_t value, size_t size, bool big_endian)
{
    for (size_t i = 0; i < size; i++)
        to[big_endian ? size - 1 - i : i] = (uint8_t)(value >> 8 * i);
    return to + size;
}

static uint8_t *put_le(uint8_t *to, uint64_t value, size_t size)
{
    return put_number(to, value, size, false);
}

static uint8_t *put_be(uint8_t *to, uint64_t value, size_t size)
{
    return put_number(to, value, size, true);
}

static uint8_t *put_wave64_id(uint8_t *to, const char *id, const uint8_t tail[12])
{
    return put_bytes(put_bytes(to, id, 4), tail, 12);
}

static uint8_t *put_wave_chunk(uint8_t *to, enum container container, const char *id, size_t size)
{
    if (container == CONTAINER_WAVE64)
        return put_le(put_wave64_id(to, id, cf_wave64_chunk_tail), WAVE64_CHUNK_HEADER_SIZE + size,
                      8);
    return put_le(put_bytes(to, id, 4), size, 4);
}

static uint8_t *put_wave_opening(uint8_t *to, enum container container)
{
    if (container == CONTAINER_WAVE64) {
        to = put_wave64_id(to, "riff", cf_wave64_riff_tail) + 8;
        return put_wave64_id(to, "wave", cf_wave64_chunk_tail);
    }
    to = put_bytes(to, container == CONTAINER_RF64 ? "RF64" : "RIFF", 4) + 4;
    to = put_bytes(to, "WAVE", 4);
    return container == CONTAINER_RF64
               ? put_wave_chunk(to, container, "ds64", DS64_SIZE) + DS64_SIZE
               : to;
}

static uint8_t *put_wave(uint8_t *to, const struct pcm_format *format, uint32_t mask,
                         const struct export_options *options)
{
    bool is_plain = (format->depth == 8 || format->depth == 16) && format->channels <= 2 &&
                    mask == cf_speakers_default_mask(format->channels);
    bool extensible = options->variant == EXPORT_EXTENSIBLE_WAVE ||
                      (options->variant != EXPORT_LEGACY_WAVE && !is_plain);
    to = put_wave_opening(to, options->container);
    to = put_wave_chunk(to, options->container, "fmt ",
                        extensible ? WAVE_EXTENSIBLE_SIZE : WAVE_PLAIN_SIZE);
    to = put_le(to, extensible ? WAVE_FORMAT_EXTENSIBLE : WAVE_FORMAT_PCM, 2);
    to = put_le(to, format->channels, 2);
    to = put_le(to, format->rate, 4);
    to = put_le(to, format->rate * pcm_stride(format), 4);
    to = put_le(to, pcm_stride(format), 2);
    to = put_le(to, 8 * pcm_width(format), 2);
    if (extensible) {
        to = put_le(to, WAVE_EXTENSIBLE_SIZE - WAVE_PLAIN_SIZE - 2, 2);
        to = put_le(to, format->depth, 2);
        to = put_le(to, mask, 4);
        to = put_le(to, WAVE_FORMAT_PCM, 2);
        to = put_bytes(to, cf_wave_format_tail, sizeof cf_wave_format_tail);
    }
    return put_wave_chunk(to, options->container, "data", 0);
}

/* A whole number as an 80-bit floating-point one. */
static uint8_t *put_extended(uint8_t *to, uint32_t value)
{
    uint32_t zeros = (uint32_t)__builtin_clzll(value);
    return put_be(put_be(to, 16383 + 63 - zeros, 2), (uint64_t)value << zeros, 8);
}

static uint8_t *put_aiff(uint8_t *to, const struct pcm_format *format,
                         const struct export_options *options)
{
    bool is_aifc = options->container == CONTAINER_AIFC;
    to = put_bytes(to, "FORM", 4) + 4;
    to = put_bytes(to, is_aifc ? "AIFCCOMM" : "AIFFCOMM", 8);
    to = put_be(to, is_aifc ? 24 : 18, 4);
    to = put_be(to, format->channels, 2) + 4;
    to = put_be(to, format->depth, 2);
    to = put_extended(to, format->rate);
    if (is_aifc) /* a coding, with an empty name */
        to = put_bytes(to, options->variant == EXPORT_LITTLE_ENDIAN_AIFC ? "sowt" : "NONE", 4) + 2;
    return put_bytes(to, "SSND", 4) + 12;
}

size_t cf_headers_make(uint8_t bytes[MAX_MADE_HEADER], const struct pcm_format *format,
                       uint32_t mask, const struct export_options *options)
{
    memset(bytes, 0, MAX_MADE_HEADER);
    uint8_t *end = is_aiff(options->container) ? put_aiff(bytes, format, options)
                                               : put_wave(bytes, format, mask, options);
    return (size_t)(end - bytes);
}

size_t cf_headers_padding(const struct header *header, uint64_t audio_size)
{
    uint64_t body_size = header->audio_start - header->audio_body + audio_size;
    return (size_t)(-body_size & (header->dialect->alignment - 1));
}

uint64_t cf_headers_file_size(const struct header *header, uint64_t audio_size,
                              uint64_t trailer_size)
{
    return header->audio_start + audio_size + cf_headers_padding(header, audio_size) + trailer_size;
}

bool cf_headers_can_hold(const struct header *header, uint64_t file_size)
{
    return header->dialect->size_size == 8 || header->ds64_offset > 0 ||
           file_size - 8 <= UINT32_MAX;
}

/* Sets the size fields of the whole container and of the audio chunk. */
static void put_sizes(uint8_t *bytes, const struct header *header, uint64_t whole, uint64_t audio)
{
    const struct dialect *dialect = header->dialect;
    put_number(bytes + dialect->id_size, whole, dialect->size_size, dialect->big_endian);
    put_number(bytes + header->audio_chunk + dialect->id_size, audio, dialect->size_size,
               dialect->big_endian);
}

void cf_headers_set_sizes(uint8_t *bytes, const struct header *header, uint64_t audio_size,
                          uint64_t file_size)
{
    uint64_t samples = audio_size / stored_stride(&header->storage, &header->format);
    uint64_t audio_end = header->audio_start + audio_size;
    if (header->ds64_offset > 0) {
        put_sizes(bytes, header, UINT32_MAX, UINT32_MAX);
        uint8_t *to = put_le(bytes + header->ds64_offset, file_size - 8, 8);
        put_le(put_le(to, audio_size, 8), samples, 8);
    } else if (header->dialect->size_counts_header) {
        put_sizes(bytes, header, file_size, audio_end - header->audio_chunk);
    } else {
        put_sizes(bytes, header, file_size - 8, audio_end - header->audio_body);
    }
    if (is_aiff(header->container))
        put_be(bytes + header->format_offset + 2, samples, 4);
}

void cf_headers_set_placeholders(uint8_t *bytes, const struct header *header)
{
    /* ffmpeg takes neither 0 nor the largest number for a 64-bit size. */
    uint64_t size = is_aiff(header->container)
                        ? AIFF_PLACEHOLDER - AIFF_PLACEHOLDER % pcm_stride(&header->format)
                        : HUGE_SIZE;
    uint64_t file_size = cf_headers_file_size(header, size, 0);
    if (cf_headers_can_hold(header, file_size))
        cf_headers_set_sizes(bytes, header, size, file_size);
    else
        put_sizes(bytes, header, UINT32_MAX, UINT32_MAX);
}
