/* Has libsndfile decode its other lossless integer formats, and names what is not one. */
#include "formats/reader.h"

#include "formats/chunked/extent.h"
#include "formats/chunked/foreign.h"
#include "formats/sound.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    BUFFER_VALUES = 16384
};

struct compressed_reader {
    struct sound sound;
    uint64_t left;
    int values[BUFFER_VALUES];
};

/* What libsndfile is not to see: it would not know them, or would have a decoder print. */
static const struct {
    const char *pattern, *name;
} other_codecs[] = {
    {"????ftyp", "an MP4 or M4A"},
    {"wvpk", "a WavPack"},
    {"MAC ", "a Monkey's Audio"},
    {"TTA1", "a True Audio"},
    {"tBaK", "a TAK"},
    {"ajkg", "a Shorten"},
    {"DSD ", "a DSD"},
    {"FRM8", "a DSD"},
    {"\x30\x26\xB2\x75", "a WMA"},
    {"\x1A\x45\xDF\xA3", "a Matroska"},
};

static cuflac_status refuse_unknown(struct input *input)
{
    return REFUSE(input,
                  "not audio in a known format%s; for PCM with no header, use --force-raw-format",
                  input->source.seekable ? "" : ", or in one that cannot be read from a pipe");
}

static cuflac_status check_signature(struct input *input, struct view start)
{
    for (size_t i = 0; i < sizeof other_codecs / sizeof *other_codecs; i++)
        if (cf_view_matches(start, other_codecs[i].pattern))
            return REFUSE(input, "%s file cannot be read; decode it to WAV first",
                          other_codecs[i].name);
    /* Raw PCM that starts with the sample -1 looks like the sync code of MPEG audio. */
    if (start.size >= 2 && start.data[0] == 0xFF && start.data[1] >= 0xE0)
        return start.data[1] == 0xFF ? refuse_unknown(input)
                                     : cf_refuse_coding(input, "MP3 or AAC");
    /* An ID3 tag that libsndfile skipped could hide a format that is ours to check. */
    return cf_view_matches(start, "ID3") ? refuse_unknown(input) : CUFLAC_OK;
}

/* 0 for a coding that is not lossless. */
static uint32_t depth_of(int coding)
{
    static const struct {
        int coding;
        uint32_t depth;
    } depths[] = {
        {SF_FORMAT_PCM_S8, 8},   {SF_FORMAT_PCM_U8, 8},   {SF_FORMAT_PCM_16, 16},
        {SF_FORMAT_PCM_24, 24},  {SF_FORMAT_PCM_32, 32},  {SF_FORMAT_DPCM_8, 8},
        {SF_FORMAT_DPCM_16, 16}, {SF_FORMAT_DWVW_12, 12}, {SF_FORMAT_DWVW_16, 16},
        {SF_FORMAT_DWVW_24, 24}, {SF_FORMAT_ALAC_16, 16}, {SF_FORMAT_ALAC_20, 20},
        {SF_FORMAT_ALAC_24, 24}, {SF_FORMAT_ALAC_32, 32},
    };
    for (size_t i = 0; i < sizeof depths / sizeof *depths; i++)
        if (depths[i].coding == coding)
            return depths[i].depth;
    return 0;
}

static cuflac_status take_format(struct input *input, const SF_INFO *info)
{
    struct header *header = &input->header;
    SF_FORMAT_INFO coding = {.format = info->format & SF_FORMAT_SUBMASK};
    uint32_t depth = depth_of(coding.format);
    if (coding.format == SF_FORMAT_FLOAT || coding.format == SF_FORMAT_DOUBLE)
        return cf_refuse_float(input);
    if (depth == 0) {
        bool named = sf_command(NULL, SFC_GET_FORMAT_INFO, &coding, sizeof coding) == 0;
        return cf_refuse_coding(input, named ? coding.name : "an unknown coding");
    }
    header->format =
        (struct pcm_format){(uint32_t)info->channels, depth, (uint32_t)info->samplerate};
    header->storage = (struct storage){.width = sizeof(int),
                                       .big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__};
    return cf_format_check(input);
}

/* The number after the last `label` in the text, or 0. */
static uint64_t number_after(const char *text, const char *label)
{
    uint64_t number = 0;
    while ((text = strstr(text, label)) != NULL) {
        text += strlen(label);
        number = strtoull(text + strspn(text, " :"), NULL, 10);
    }
    return number;
}

/*
 * libsndfile takes the length of these formats from the file's size. What their headers state is
 * only in its log, or for NIST in the text that starts the file.
 */
static cuflac_status check_length(struct input *input, const struct sound *sound,
                                  const SF_INFO *info)
{
    char text[2048] = "";
    sf_command(sound->file, SFC_GET_LOG_INFO, text, sizeof text - 1);
    uint64_t stated = 0, found = (uint64_t)info->frames;
    switch (info->format & SF_FORMAT_TYPEMASK) {
    case SF_FORMAT_NIST: {
        struct view header;
        TRY(cf_source_view(&input->source, sound->start, 1024, &header));
        snprintf(text, sizeof text, "%.*s", (int)header.size, (const char *)header.data);
        stated = number_after(text, "sample_count -i");
        break;
    }
    case SF_FORMAT_AVR:
    case SF_FORMAT_MPC2K:
        stated = number_after(text, "Frames");
        break;
    case SF_FORMAT_MAT4:
    case SF_FORMAT_MAT5:
        stated = number_after(text, "Cols");
        break;
    case SF_FORMAT_SVX:
        stated = number_after(text, "BODY") / pcm_stride(&input->header.format);
        break;
    case SF_FORMAT_SDS: /* the other way round */
        stated = found;
        found = number_after(text, "Frames");
        break;
    case SF_FORMAT_VOC:
        stated = strstr(text, "truncated") ? UINT64_MAX : 0;
        break;
    default:
        break;
    }
    if (stated <= found)
        return CUFLAC_OK;
    if (!input->options.ignore_chunk_sizes)
        return REFUSE(input, "truncated: the header declares more audio than there is; "
                             "--ignore-chunk-sizes encodes what is there");
    input->info.samples = found;
    return CUFLAC_OK;
}

static cuflac_status read_compressed(struct input *input, uint8_t *pcm, size_t capacity,
                                     size_t *samples)
{
    struct compressed_reader *reader = input->state;
    const struct pcm_format *format = &input->header.format;
    size_t count =
        (size_t)min_u64(min_u64(capacity, BUFFER_VALUES / format->channels), reader->left);
    if (count == 0)
        return cf_source_seek(&input->source, input->source.size);
    sf_count_t decoded = sf_readf_int(reader->sound.file, reader->values, (sf_count_t)count);
    TRY(reader->sound.status);
    if (decoded != (sf_count_t)count || sf_error(reader->sound.file) != SF_ERR_NO_ERROR)
        return REFUSE(input, "the audio is truncated or damaged");
    TRY(cf_format_unpack(input, (uint8_t *)reader->values, count));
    memcpy(pcm, reader->values, count * pcm_stride(format));
    reader->left -= count;
    *samples = count;
    return CUFLAC_OK;
}

static void close_compressed(void *state)
{
    struct compressed_reader *reader = state;
    cf_sound_close(&reader->sound);
    free(reader);
}

/* Checks what can be checked before libsndfile sees it, and goes to the start of the file. */
static cuflac_status prepare(struct input *input)
{
    struct source *source = &input->source;
    if (!input->header.dialect) {
        struct view start;
        TRY(cf_source_view(source, source->position, 12, &start));
        TRY(check_signature(input, start));
        return source->seekable ? CUFLAC_OK : refuse_unknown(input);
    }
    /* A pipe that is held in memory has lost its header by now. */
    if (source->is_pipe)
        return REFUSE(input, "compressed audio cannot be read from a pipe; give the file's name");
    struct extent extent;
    TRY(cf_foreign_give_up(input, "the audio is compressed"));
    TRY(cf_extent_open(input, &extent));
    return cf_source_seek(source, input->header.start);
}

cuflac_status cf_compressed_open(struct input *input)
{
    static const struct reader methods = {read_compressed, NULL, close_compressed};
    struct source *source = &input->source;
    TRY(prepare(input));
    struct compressed_reader *reader = calloc(1, sizeof *reader);
    if (!reader)
        return FAIL_MEMORY(&input->error);
    input->reader = &methods;
    input->state = reader;

    SF_INFO info = {0};
    int refusal;
    TRY(cf_sound_open(&reader->sound, source, source->size - source->position, &info, &refusal));
    if (refusal == SF_ERR_UNRECOGNISED_FORMAT)
        return refuse_unknown(input);
    if (!reader->sound.file)
        return REFUSE(input,
                      "the file is damaged, or must be decoded to WAV first (libsndfile: %s)",
                      sf_error_number(refusal));
    TRY(take_format(input, &info));
    input->info.samples = (uint64_t)info.frames;
    TRY(check_length(input, &reader->sound, &info));
    reader->left = input->info.samples;
    return CUFLAC_OK;
}
