/* The WAV family: RIFF, RIFX, RF64, BW64 and Wave64. */
#include "formats/chunked/walk.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    WAVE_FORMAT_PCM = 1,
    WAVE_FORMAT_FLOAT = 3,
    WAVE_FORMAT_EXTENSIBLE = 0xFFFE,
    WAVE_PLAIN_SIZE = 16, /* of the format chunk */
    WAVE_EXTENSIBLE_SIZE = 40,
    DS64_SIZE = 28,
    MARKER_SIZE = 24,
    WAVE64_CHUNK_HEADER_SIZE = 24
};

/* The last twelve bytes of Wave64's GUIDs, and fourteen of the GUID of a WAV format. */
static const uint8_t wave64_riff_tail[12] = {0x2E, 0x91, 0xCF, 0x11, 0xA5, 0xD6,
                                             0x28, 0xDB, 0x04, 0xC1, 0x00, 0x00};
static const uint8_t wave64_chunk_tail[12] = {0xF3, 0xAC, 0xD3, 0x11, 0x8C, 0xD1,
                                              0x00, 0xC0, 0x4F, 0x8E, 0xDB, 0x8A};
static const uint8_t wave_format_tail[14] = {0x00, 0x00, 0x00, 0x00, 0x10, 0x00, 0x80,
                                             0x00, 0x00, 0xAA, 0x00, 0x38, 0x9B, 0x71};

static uint32_t number(const struct chunked_file *file, const uint8_t *from, uint32_t size)
{
    return (uint32_t)load_number(from, size, file->dialect->big_endian);
}

static cuflac_status refuse_coding(struct chunked_file *file, uint32_t tag)
{
    static const struct {
        uint32_t tag;
        const char *name;
    } codings[] = {{0x02, "ADPCM"},      {0x06, "A-law"}, {0x07, "mu-law"},
                   {0x11, "IMA ADPCM"},  {0x31, "GSM"},   {0x40, "G.721 ADPCM"},
                   {0x50, "MPEG audio"}, {0x55, "MP3"},   {0x2000, "AC-3"}};
    for (size_t i = 0; i < sizeof codings / sizeof *codings; i++)
        if (codings[i].tag == tag)
            return cf_refuse_coding(file->input, codings[i].name);
    char name[32];
    snprintf(name, sizeof name, "WAV format 0x%04X", tag);
    return cf_refuse_coding(file->input, name);
}

/* The format tag within a GUID of the usual or the ambisonic family. */
static uint32_t subformat(const struct chunked_file *file, const uint8_t *guid)
{
    static const uint8_t ambisonic[8] = {0x86, 0x44, 0xC8, 0xC1, 0xCA, 0x00, 0x00, 0x00};
    if (memcmp(guid + 8, wave_format_tail + 6, 8) != 0 && memcmp(guid + 8, ambisonic, 8) != 0)
        return WAVE_FORMAT_EXTENSIBLE;
    /* In RIFX, writers disagree on which half of the first field holds it. */
    return number(file, guid, 2) | number(file, guid + 2, 2);
}

static cuflac_status read_format(struct chunked_file *file, struct view body)
{
    const uint8_t *fields = body.data;
    uint32_t tag = body.size >= WAVE_PLAIN_SIZE ? number(file, fields, 2) : 0;
    file->has_mask = tag == WAVE_FORMAT_EXTENSIBLE;
    if (body.size < (file->has_mask ? WAVE_EXTENSIBLE_SIZE : WAVE_PLAIN_SIZE))
        return REFUSE(file->input, "the header is damaged: its format chunk is too short");

    uint32_t channels = number(file, fields + 2, 2), stride = number(file, fields + 12, 2);
    uint32_t bits = number(file, fields + 14, 2), valid_bits = 0;
    if (file->has_mask) {
        valid_bits = number(file, fields + 18, 2);
        file->mask = number(file, fields + 20, 4);
        tag = subformat(file, fields + 24);
    }
    /* Cool Edit and Audition mark one of their floating-point formats only by a short extension. */
    if (tag == WAVE_FORMAT_PCM && bits == 32 && body.size == 20 &&
        load_le32(fields + 16) == 0x10002)
        return UNSUPPORTED(file->input,
                           "the samples are in Cool Edit's own floating point; save the "
                           "file as ordinary WAV first");
    if (tag != WAVE_FORMAT_PCM && tag != WAVE_FORMAT_FLOAT)
        return refuse_coding(file, tag);

    /* Some writers state too small a stride, which is ignored. A larger one means wider samples. */
    uint32_t width = (bits + 7) / 8;
    if (stride > width * channels && channels > 0) {
        if (stride % channels != 0)
            return REFUSE(file->input,
                          "the header is damaged: its block size does not fit its channels");
        width = stride / channels;
    }
    file->format =
        (struct pcm_format){channels, valid_bits ? valid_bits : bits, number(file, fields + 4, 4)};
    file->storage = (struct storage){.width = width,
                                     .is_float = tag == WAVE_FORMAT_FLOAT,
                                     .big_endian = file->dialect->big_endian,
                                     .is_unsigned = width == 1};
    return CUFLAC_OK;
}

static cuflac_status read_ds64(struct chunked_file *file, struct view body)
{
    if (file->container != CONTAINER_RF64 || file->audio_start != 0)
        return CUFLAC_OK;
    if (body.size < 24)
        return REFUSE(file->input, "the header is damaged: its ds64 chunk is too short");
    file->ds64_offset = file->chunk.body;
    file->stated_end = file->start + 8 + min_u64(load_le64(body.data), HUGE_SIZE);
    file->ds64_audio_size = min_u64(load_le64(body.data + 8), HUGE_SIZE);
    return CUFLAC_OK;
}

static void read_markers(struct chunked_file *file, struct view body)
{
    uint64_t count = view_take_number(&body, 4, file->dialect->big_endian);
    for (; count > 0 && body.size >= MARKER_SIZE; count--) {
        const uint8_t *marker = view_take(&body, MARKER_SIZE).data;
        cf_tags_place_marker(file->tags, number(file, marker, 4), number(file, marker + 20, 4));
    }
}

static void read_label(struct chunked_file *file, struct view body)
{
    uint32_t marker = (uint32_t)view_take_number(&body, 4, file->dialect->big_endian);
    const char *name = cf_tags_convert(file->tags, TAGS_RIFF, "a marker", view_to_null(body), NULL);
    cf_tags_name_marker(file->tags, marker, name);
}

/* An INFO list has tags, and an "adtl" list has the names of markers. */
static void read_list(struct chunked_file *file, struct view list)
{
    bool is_info = view_matches(list, "INFO");
    if (!is_info && !view_matches(list, "adtl")) {
        cf_tags_note_lost(file->tags, file->chunk.id);
        return;
    }
    view_take(&list, 4);
    while (list.size >= 8 && list.data[0] != 0 && number(file, list.data + 4, 4) <= list.size - 8) {
        char id[5] = "";
        memcpy(id, list.data, 4);
        struct view text = view_after(view_take(&list, 8ull + number(file, list.data + 4, 4)), 8);
        if (is_info)
            cf_tags_add_text(file->tags, TAGS_RIFF, id, text);
        else if (strcmp(id, "labl") == 0)
            read_label(file, text);
        else
            cf_tags_note_lost(file->tags, "the notes and lengths of the markers");
        /* The pad byte may be missing, or not null. */
        if (text.size % 2 && !view_matches(list, is_info ? "I" : "l"))
            view_take(&list, 1);
    }
    if (!view_is_null(list))
        cf_tags_note_broken(file->tags, is_info ? "the INFO list" : "the list of markers");
}

/* Broadcast WAV's fields have fixed places, except the history, which takes the rest. */
static void read_bext(struct chunked_file *file, struct view body)
{
    enum {
        TIME_REFERENCE = 338,
        UMID = 348, /* and then loudness, and room for more */
        HISTORY = 602
    };
    static const struct {
        const char *name;
        size_t offset, size;
    } fields[] = {{"DESCRIPTION", 0, 256},           {"ORIGINATOR", 256, 32},
                  {"ORIGINATOR_REFERENCE", 288, 32}, {"DATE", 320, 10},
                  {"ORIGINATION_TIME", 330, 8},      {"CODING_HISTORY", HISTORY, MAX_TAG_SIZE}};
    cf_tags_note_quietly(file->tags, "bext"); /* the chunk cannot be rebuilt from the tags */
    if (body.size < TIME_REFERENCE + sizeof(uint64_t)) {
        cf_tags_note_lost(file->tags, "bext");
        return;
    }
    if (!view_is_null(view_after(view_first(body, HISTORY), UMID)))
        cf_tags_note_lost(file->tags, "the UMID or loudness in bext");
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        cf_tags_add_text(file->tags, TAGS_BEXT, fields[i].name,
                         view_first(view_after(body, fields[i].offset), fields[i].size));
    cf_tags_print(file->tags, TAGS_BEXT, "TIME_REFERENCE", "%" PRIu64,
                  load_le64(body.data + TIME_REFERENCE));
}

/* clang-format off */
static const struct chunk_rule rules[] = {
    {"fmt ", .read = read_format}, {"ds64", .read = read_ds64},
    {"LIST", .read_tags = read_list}, {"list", .read_tags = read_list},
    {"id3 ", .read_tags = cf_walk_read_id3}, {"ID3 ", .read_tags = cf_walk_read_id3},
    {"bext", .read_tags = read_bext}, {"cue ", .read_tags = read_markers},
    {.id = "iXML"}, {.id = "axml"}, {.id = "_PMX"}, {.id = "cart"},
    {.id = "smpl"}, {.id = "inst"}, {.id = "acid"}, {.id = "DISP"},
    {"fact", .is_filler = true}, {"PEAK", .is_filler = true}, {"levl", .is_filler = true},
    {"JUNK", .is_filler = true}, {"junk", .is_filler = true}, {"PAD ", .is_filler = true},
    {"FLLR", .is_filler = true},
    {0},
};
/* clang-format on */

static cuflac_status read_wave64_header(struct chunked_file *file, const uint8_t *header)
{
    if (memcmp(header + 24, "wave", 4) != 0)
        return REFUSE(file->input,
                      "the header is damaged: it starts as Wave64, and goes on otherwise");
    file->stated_end = file->start + min_u64(load_le64(header + 16), HUGE_SIZE);
    return CUFLAC_OK;
}

/* ---- Writing, with the same bytes as flac ---- */

static uint8_t *put_wave64_id(uint8_t *to, const char *id, const uint8_t tail[12])
{
    return put_bytes(put_bytes(to, id, 4), tail, 12);
}

static uint8_t *put_wave_chunk(uint8_t *to, enum container container, const char *id, size_t size)
{
    if (container == CONTAINER_WAVE64)
        return put_le(put_wave64_id(to, id, wave64_chunk_tail), WAVE64_CHUNK_HEADER_SIZE + size, 8);
    return put_le(put_bytes(to, id, 4), size, 4);
}

static uint8_t *put_file_header(uint8_t *to, enum container container)
{
    if (container == CONTAINER_WAVE64) {
        to = put_wave64_id(to, "riff", wave64_riff_tail) + 8;
        return put_wave64_id(to, "wave", wave64_chunk_tail);
    }
    to = put_bytes(to, container == CONTAINER_RF64 ? "RF64" : "RIFF", 4) + 4;
    to = put_bytes(to, "WAVE", 4);
    return container == CONTAINER_RF64
               ? put_wave_chunk(to, container, "ds64", DS64_SIZE) + DS64_SIZE
               : to;
}

static uint8_t *make_header(uint8_t *to, const struct new_header *wanted)
{
    const struct pcm_format *format = &wanted->format;
    bool is_plain = (format->depth == 8 || format->depth == 16) && format->channels <= 2 &&
                    wanted->has_usual_speakers;
    bool extensible = wanted->variant == EXPORT_EXTENSIBLE_WAVE ||
                      (wanted->variant != EXPORT_LEGACY_WAVE && !is_plain);
    to = put_file_header(to, wanted->container);
    to = put_wave_chunk(to, wanted->container, "fmt ",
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
        to = put_le(to, wanted->mask, 4);
        to = put_le(to, WAVE_FORMAT_PCM, 2);
        to = put_bytes(to, wave_format_tail, sizeof wave_format_tail);
    }
    return put_wave_chunk(to, wanted->container, "data", 0);
}

#define RIFF_DIALECT                                                                               \
    .file_header_size = 12, .id_size = 4, .size_size = 4, .alignment = 2, .audio_id = "data",      \
    .foreign_id = "riff", .rules = rules

const struct dialect cf_wav_dialect = {RIFF_DIALECT, .make_header = make_header};
const struct dialect cf_rifx_dialect = {RIFF_DIALECT, .big_endian = true};

const struct dialect cf_wave64_dialect = {
    .file_header_size = 40,
    .id_size = 16,
    .size_size = 8,
    .alignment = 8,
    .size_counts_header = true,
    .audio_id = "data",
    .foreign_id = "w64 ",
    .rules = rules,
    .read_file_header = read_wave64_header,
    .make_header = make_header,
};
