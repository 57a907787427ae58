/*
 * The formats whose headers only libsndfile knows. It says what the audio is and where it starts.
 * It takes all the rest of the file for audio, so the length that the header states is read here.
 */
#include "formats/chunked/chunked.h"

#include "base/digits.h"
#include "formats/sound.h"

enum {
    MAX_RARE_HEADER = 64 << 10
};

/* Refuses what libsndfile would misreport, or would hand to a decoder that prints messages. */
static cuflac_status check_signature(struct chunked_file *file)
{
    struct view start = {file->first_bytes, sizeof file->first_bytes};
    if (view_matches(start, "DSD ") || view_matches(start, "FRM8"))
        return cf_refuse_dsd(file->input);
    /* Raw PCM that starts with the sample -1 looks like the sync code of MPEG audio. */
    if (start.data[0] == 0xFF && start.data[1] >= 0xE0 && start.data[1] != 0xFF)
        return cf_refuse_coding(file->input, "MP3 or AAC");
    /* libsndfile would skip an ID3 tag, and then read a WAV file behind it without our checks. */
    if (!file->source->seekable || view_matches(start, "\xFF\xFF") || view_matches(start, "ID3"))
        return cf_refuse_unknown(file->input);
    return CUFLAC_OK;
}

/* 0 if the header does not reach that far. */
static uint64_t field(struct view header, uint64_t offset, bool big_endian)
{
    if (offset > header.size || header.size - offset < 4)
        return 0;
    return load_number(header.data + offset, 4, big_endian);
}

/* The header is lines of text: a name, a type and a value. */
static uint64_t read_sphere(struct chunked_file *file, struct view header)
{
    static const char count[] = "sample_count ?i ";
    uint64_t samples = 0;
    const uint8_t *end;
    for (int line = 0; (end = view_find(header, "\n", 1)) != NULL; line++) {
        if (view_matches(header, "end_head"))
            break;
        const char *number = (const char *)view_after(header, strlen(count)).data;
        if (view_matches(header, count))
            read_integer(&number, HUGE_SIZE >> 8, &samples);
        else if (line > 1 && !view_matches(header, "sample_") && !view_matches(header, "channel_c"))
            cf_tags_note_lost(file->tags, "the header's other fields");
        header = view_after(header, (size_t)(end - header.data) + 1);
    }
    return samples;
}

/* Blocks of a type and a 24-bit size. libsndfile is right only if the last holds all the audio. */
static cuflac_status read_voc(struct chunked_file *file, struct view header)
{
    enum {
        TEXT_BLOCK = 5,
        SOX_SHORTFALL = 8 /* in the size of a block of 16-bit audio */
    };
    size_t end = (size_t)field(header, 20, false) & 0xFFFF;
    for (; end + 4 <= header.size; end += 4 + load_le24(header.data + end + 1))
        if (header.data[end] == TEXT_BLOCK)
            cf_tags_note_lost(file->tags, "a block of text");
    uint64_t size = file->source->size - file->start;
    uint64_t beyond = end <= size ? size - end : 0, rest = beyond % (1 << 24); /* a size wraps */
    if (rest > SOX_SHORTFALL + 1 || rest % SOX_SHORTFALL > 1)
        return UNSUPPORTED(file->input,
                           "the VOC file has several blocks, or data behind its end, and "
                           "cannot be read; convert it to WAV first");
    file->max_final_nulls = 1; /* which marks the end */
    file->audio_size = end + beyond - rest % SOX_SHORTFALL - header.size;
    return CUFLAC_OK;
}

/* Leaves the size at zero where the header states none. */
static cuflac_status read_length(struct chunked_file *file, const struct sound *sound)
{
    struct view header = cf_source_peek(file->source, file->start,
                                        min_u64(file->audio_start - file->start, MAX_RARE_HEADER));
    size_t stride = file_stride(file);
    switch (sound->type) {
    case SF_FORMAT_NIST:
        file->audio_size = read_sphere(file, header) * stride;
        break;
    case SF_FORMAT_HTK:
        file->audio_size = field(header, 0, true) * stride;
        break;
    case SF_FORMAT_AVR:
        file->audio_size = field(header, 26, true) * stride;
        if (field(header, 4, true) != 0 || field(header, 64, true) != 0)
            cf_tags_note_lost(file->tags, "the sample's name or note");
        break;
    case SF_FORMAT_MPC2K:
        file->audio_size = field(header, 30, false) * stride;
        cf_tags_note_lost(file->tags, "the sample's name and loop");
        break;
    case SF_FORMAT_XI:
        file->audio_size = field(header, 298, false);
        cf_tags_note_lost(file->tags, "the instrument's name, pitch and envelopes");
        cf_warn(&file->input->options.warner, "XI states no sample rate, so 44100 Hz is assumed");
        break;
    case SF_FORMAT_MAT4: { /* the rate, then a matrix with a column for each sample */
        bool big_endian = field(header, 0, false) != 0;
        file->audio_size = field(header, 36 + field(header, 16, big_endian), big_endian) * stride;
        break;
    }
    case SF_FORMAT_MAT5:
        file->max_final_nulls = 7;
        file->audio_size =
            field(header, header.size - 4, view_matches(view_after(header, 126), "MI"));
        break;
    case SF_FORMAT_IRCAM:
        if (!view_is_null(view_after(header, 16)))
            cf_tags_note_lost(file->tags, "the header's comments");
        break;
    case SF_FORMAT_VOC:
        return read_voc(file, header);
    default:
        break;
    }
    return CUFLAC_OK;
}

static cuflac_status describe(struct chunked_file *file, struct sound *sound)
{
    TRY(cf_sound_open_file(sound, file->input));
    file->format = sound->format;
    file->is_compressed = !cf_sound_storage(sound, &file->storage);
    file->audio_chunk = file->audio_body = file->audio_start = cf_sound_audio_start(sound);
    return read_length(file, sound);
}

static cuflac_status read_file_header(struct chunked_file *file, const uint8_t *header)
{
    (void)header;
    TRY(check_signature(file));
    struct sound sound;
    cuflac_status status = describe(file, &sound);
    cf_sound_close(&sound);
    return status;
}

const struct dialect cf_rare_dialect = {.alignment = 1, .read_file_header = read_file_header};
