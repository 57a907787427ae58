/* The WAV family: RIFF, RIFX, RF64, BW64 and Wave64. */
#include "formats/chunked/walk.h"

#include "base/bytes.h"

#include <stdio.h>
#include <string.h>

const uint8_t cf_wave64_riff_tail[12] = {0x2E, 0x91, 0xCF, 0x11, 0xA5, 0xD6,
                                         0x28, 0xDB, 0x04, 0xC1, 0x00, 0x00};
const uint8_t cf_wave64_chunk_tail[12] = {0xF3, 0xAC, 0xD3, 0x11, 0x8C, 0xD1,
                                          0x00, 0xC0, 0x4F, 0x8E, 0xDB, 0x8A};
const uint8_t cf_wave_format_tail[14] = {0x00, 0x00, 0x00, 0x00, 0x10, 0x00, 0x80,
                                         0x00, 0x00, 0xAA, 0x00, 0x38, 0x9B, 0x71};

static uint32_t number(const struct input *input, const uint8_t *from, uint32_t size)
{
    return (uint32_t)cf_chunk_number(input->header.dialect, from, size);
}

static cuflac_status refuse_coding(struct input *input, uint32_t tag)
{
    static const struct {
        uint32_t tag;
        const char *name;
    } codings[] = {{0x02, "ADPCM"},      {0x06, "A-law"}, {0x07, "mu-law"},
                   {0x11, "IMA ADPCM"},  {0x31, "GSM"},   {0x40, "G.721 ADPCM"},
                   {0x50, "MPEG audio"}, {0x55, "MP3"},   {0x2000, "AC-3"}};
    if (tag == WAVE_FORMAT_FLOAT)
        return cf_refuse_float(input);
    for (size_t i = 0; i < sizeof codings / sizeof *codings; i++)
        if (codings[i].tag == tag)
            return cf_refuse_coding(input, codings[i].name);
    char name[32];
    snprintf(name, sizeof name, "WAV format 0x%04X", tag);
    return cf_refuse_coding(input, name);
}

/* The format tag within a GUID of the usual or the ambisonic family. */
static uint32_t subformat(const struct input *input, const uint8_t *guid)
{
    static const uint8_t ambisonic[8] = {0x86, 0x44, 0xC8, 0xC1, 0xCA, 0x00, 0x00, 0x00};
    if (memcmp(guid + 8, cf_wave_format_tail + 6, 8) != 0 && memcmp(guid + 8, ambisonic, 8) != 0)
        return WAVE_FORMAT_EXTENSIBLE;
    /* In RIFX, writers disagree on which half of the first field holds it. */
    return number(input, guid, 2) | number(input, guid + 2, 2);
}

static cuflac_status read_format(struct input *input, const struct chunk *chunk, struct view body)
{
    (void)chunk;
    struct header *header = &input->header;
    const uint8_t *fields = body.data;
    uint32_t tag = body.size >= WAVE_PLAIN_SIZE ? number(input, fields, 2) : 0;
    header->has_mask = tag == WAVE_FORMAT_EXTENSIBLE;
    if (body.size < (header->has_mask ? WAVE_EXTENSIBLE_SIZE : WAVE_PLAIN_SIZE))
        return REFUSE(input, "the header is damaged: its format chunk is too short");

    uint32_t channels = number(input, fields + 2, 2), stride = number(input, fields + 12, 2);
    uint32_t bits = number(input, fields + 14, 2), valid_bits = 0;
    if (header->has_mask) {
        valid_bits = number(input, fields + 18, 2);
        header->mask = number(input, fields + 20, 4);
        tag = subformat(input, fields + 24);
    }
    /* Cool Edit and Audition mark one of their floating-point formats only by a short extension. */
    if (tag == WAVE_FORMAT_PCM && bits == 32 && body.size == 20 &&
        load_le32(fields + 16) == 0x10002)
        tag = WAVE_FORMAT_FLOAT;
    if (tag != WAVE_FORMAT_PCM)
        return refuse_coding(input, tag);

    /* A stride too small for the bits is a known slip. A larger one means wider containers. */
    uint32_t width = (bits + 7) / 8;
    if (stride > width * channels && channels > 0) {
        if (stride % channels != 0)
            return REFUSE(input, "the header is damaged: its block size does not fit its channels");
        width = stride / channels;
    }
    header->format =
        (struct pcm_format){channels, valid_bits ? valid_bits : bits, number(input, fields + 4, 4)};
    header->storage = (struct storage){
        .width = width, .big_endian = header->dialect->big_endian, .is_unsigned = width == 1};
    return cf_format_check(input);
}

static cuflac_status read_ds64(struct input *input, const struct chunk *chunk, struct view body)
{
    struct header *header = &input->header;
    if (header->container != CONTAINER_RF64 || header->audio_start != 0)
        return CUFLAC_OK;
    if (body.size < 24)
        return REFUSE(input, "the header is damaged: its ds64 chunk is too short");
    header->ds64_offset = chunk->body;
    header->stated_end = header->start + 8 + min_u64(load_le64(body.data), HUGE_SIZE);
    header->ds64_audio_size = min_u64(load_le64(body.data + 8), HUGE_SIZE);
    return CUFLAC_OK;
}

static cuflac_status read_audio(struct input *input, const uint8_t *prefix)
{
    (void)prefix;
    struct header *header = &input->header;
    if (header->ds64_audio_size != 0) {
        header->audio_size = header->ds64_audio_size;
        header->has_32_bit_size = false;
    }
    return CUFLAC_OK;
}

/* A field that is not here keeps its own name. RIFF's ISRC is a source, not a recording code. */
/* clang-format off */
static const struct tag_name info_names[] = {
    {"IARL", "LOCATION"}, {"IART", "ARTIST"}, {"IBPM", "BPM"}, {"ICMT", "COMMENT"},
    {"ICOP", "COPYRIGHT"}, {"ICRD", "DATE"}, {"IENC", "ENCODEDBY"}, {"IENG", "ENGINEER"},
    {"IFRM", "TRACKTOTAL"}, {"IGNR", "GENRE"}, {"IKEY", "KEYWORDS"}, {"ILNG", "LANGUAGE"},
    {"IMED", "MEDIA"}, {"IMUS", "COMPOSER"}, {"INAM", "TITLE"}, {"IPRD", "ALBUM"},
    {"IPRO", "PRODUCER"}, {"IPRT", "TRACKNUMBER"}, {"ISBJ", "SUBJECT"}, {"ISFT", "ENCODER"},
    {"ISRC", "SOURCE"}, {"ITCH", "ENCODEDBY"}, {"ITRK", "TRACKNUMBER"}, {"IWRI", "WRITER"}, {0},
};
/* clang-format on */

static cuflac_status read_info(struct input *input, struct view list)
{
    size_t at = 4;
    while (list.size - at >= 8 && list.data[at] != 0) {
        char id[5] = "";
        memcpy(id, list.data + at, 4);
        struct view text = {list.data + at + 8, number(input, list.data + at + 4, 4)};
        if (text.size > list.size - at - 8)
            break;
        const char *name = cf_tags_usual_name(info_names, id);
        TRY(cf_tags_add_text(&input->tags, RANK_CONTAINER, name ? name : id, text));
        /* The pad byte may be missing, or not null. */
        at += 8 + text.size;
        if (text.size % 2 && at < list.size && list.data[at] != 'I')
            at++;
    }
    if (!cf_view_is_null((struct view){list.data + at, list.size - at}))
        cf_tags_note_broken(&input->tags, "the INFO list");
    return CUFLAC_OK;
}

static cuflac_status read_list(struct input *input, const struct chunk *chunk, struct view body)
{
    if (body.size >= 4 && memcmp(body.data, "INFO", 4) == 0)
        return read_info(input, body);
    cf_tags_note_lost(&input->tags, chunk->id);
    return CUFLAC_OK;
}

static const struct chunk_rule rules[] = {
    {"fmt ", CHUNK_FORMAT, read_format},    {"ds64", CHUNK_STRUCTURE, read_ds64},
    {"LIST", CHUNK_TAGS, read_list},        {"list", CHUNK_TAGS, read_list},
    {"id3 ", CHUNK_TAGS, cf_walk_read_id3}, {"ID3 ", CHUNK_TAGS, cf_walk_read_id3},
    {"bext", CHUNK_CONTENT, NULL},          {"iXML", CHUNK_CONTENT, NULL},
    {"axml", CHUNK_CONTENT, NULL},          {"_PMX", CHUNK_CONTENT, NULL},
    {"cart", CHUNK_CONTENT, NULL},          {"cue ", CHUNK_CONTENT, NULL},
    {"smpl", CHUNK_CONTENT, NULL},          {"inst", CHUNK_CONTENT, NULL},
    {"acid", CHUNK_CONTENT, NULL},          {"DISP", CHUNK_CONTENT, NULL},
    {"fact", CHUNK_FILLER, NULL},           {"PEAK", CHUNK_FILLER, NULL},
    {"levl", CHUNK_FILLER, NULL},           {"JUNK", CHUNK_FILLER, NULL},
    {"junk", CHUNK_FILLER, NULL},           {"PAD ", CHUNK_FILLER, NULL},
    {"FLLR", CHUNK_FILLER, NULL},           {0},
};

static cuflac_status read_riff_opening(struct input *input, const uint8_t *opening)
{
    input->header.stated_end = input->header.start + 8 + number(input, opening + 4, 4);
    return CUFLAC_OK;
}

static cuflac_status read_wave64_opening(struct input *input, const uint8_t *opening)
{
    if (memcmp(opening + 24, "wave", 4) != 0)
        return REFUSE(input, "the header is damaged: it starts as Wave64, and goes on otherwise");
    input->header.stated_end = input->header.start + min_u64(load_le64(opening + 16), HUGE_SIZE);
    return CUFLAC_OK;
}

#define RIFF_DIALECT                                                                               \
    .opening_size = 12, .id_size = 4, .size_size = 4, .alignment = 2, .audio_id = "data",          \
    .foreign_id = "riff", .rules = rules, .read_opening = read_riff_opening,                       \
    .read_audio = read_audio

const struct dialect cf_wav_dialect = {RIFF_DIALECT};
const struct dialect cf_rifx_dialect = {RIFF_DIALECT, .big_endian = true};

const struct dialect cf_wave64_dialect = {
    .opening_size = 40,
    .id_size = 16,
    .size_size = 8,
    .alignment = 8,
    .size_counts_header = true,
    .audio_id = "data",
    .foreign_id = "w64 ",
    .rules = rules,
    .read_opening = read_wave64_opening,
};
