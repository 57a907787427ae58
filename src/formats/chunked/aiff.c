/* AIFF and AIFF-C. */
#include "formats/chunked/walk.h"

#include "base/bytes.h"

#include <math.h>
#include <string.h>
#include <strings.h>

enum {
    COMMON_SIZE = 18,
    COMMENT_HEAD_SIZE = 8
};

/* AIFF-C's names for integer PCM. A width of 0 follows from the depth. */
static const struct {
    const char *id;
    struct storage storage;
} codings[] = {
    {"NONE", {.big_endian = true}},
    {"twos", {.big_endian = true}},
    {"sowt", {.width = 0}},
    {"raw ", {.width = 1, .is_unsigned = true}},
    {"in24", {.width = 3, .big_endian = true}},
    {"in32", {.width = 4, .big_endian = true}},
    {"42ni", {.width = 3}},
    {"42n1", {.width = 3}},
    {"23ni", {.width = 4}},
};

/* An 80-bit floating-point number. */
static double load_extended(const uint8_t *from)
{
    int exponent = load_be16(from) & 0x7FFF;
    double value = ldexp((double)load_be64(from + 2), exponent - 16383 - 63);
    return from[0] & 0x80 ? -value : value;
}

static cuflac_status read_coding(struct input *input, const uint8_t *id)
{
    struct header *header = &input->header;
    for (size_t i = 0; i < sizeof codings / sizeof *codings; i++) {
        if (strncasecmp(codings[i].id, (const char *)id, 4) == 0) {
            header->storage = codings[i].storage;
            return CUFLAC_OK;
        }
    }
    header->is_compressed = memcmp(id, "DWVW", 4) == 0;
    return header->is_compressed ? CUFLAC_OK : cf_refuse_named_coding(input, id);
}

static cuflac_status read_common(struct input *input, const struct chunk *chunk, struct view body)
{
    (void)chunk;
    struct header *header = &input->header;
    if (body.size < COMMON_SIZE)
        return REFUSE(input, "the header is damaged: its COMM chunk is too short");
    bool names_coding = header->container == CONTAINER_AIFC && body.size >= COMMON_SIZE + 4;
    TRY(read_coding(input, names_coding ? body.data + COMMON_SIZE : (const uint8_t *)"NONE"));

    header->format.channels = load_be16(body.data);
    header->counted_samples = load_be32(body.data + 2);
    header->format.depth = load_be16(body.data + 6);
    TRY(cf_format_set_rate(input, load_extended(body.data + 8)));
    /* Where the coding fixes the width, some writers put 16 for the depth whatever it is. */
    if (header->storage.width == 0)
        header->storage.width = pcm_width(&header->format);
    else if (header->storage.width != pcm_width(&header->format))
        header->format.depth = 8 * header->storage.width;
    return cf_format_check(input);
}

static cuflac_status read_sound(struct input *input, const uint8_t *prefix)
{
    input->header.audio_start += load_be32(prefix);
    input->header.block_size = load_be32(prefix + 4);
    return CUFLAC_OK;
}

static cuflac_status read_layout(struct input *input, const struct chunk *chunk, struct view body)
{
    TRY(cf_format_read_layout(input, chunk, body));
    /* Only ffmpeg puts the layout before the format. */
    input->header.speakers.is_from_ffmpeg |= !input->header.has_format;
    return CUFLAC_OK;
}

static cuflac_status read_text(struct input *input, const struct chunk *chunk, struct view body)
{
    static const struct tag_name names[] = {
        {"NAME", "TITLE"}, {"AUTH", "ARTIST"}, {"(c) ", "COPYRIGHT"}, {"ANNO", "COMMENT"}, {0}};
    const char *name = cf_tags_usual_name(names, chunk->id);
    return cf_tags_add_text(&input->tags, RANK_CONTAINER, name, body);
}

static cuflac_status read_comments(struct input *input, const struct chunk *chunk, struct view body)
{
    size_t at = 2;
    for (uint32_t count = body.size >= 2 ? load_be16(body.data) : 0; count > 0; count--) {
        at += COMMENT_HEAD_SIZE;
        if (at > body.size || load_be16(body.data + at - 2) > body.size - at) {
            cf_tags_note_broken(&input->tags, chunk->id);
            break;
        }
        struct view text = {body.data + at, load_be16(body.data + at - 2)};
        TRY(cf_tags_add_text(&input->tags, RANK_CONTAINER, "COMMENT", text));
        at += text.size + text.size % 2;
    }
    return CUFLAC_OK;
}

static cuflac_status read_opening(struct input *input, const uint8_t *opening)
{
    input->header.stated_end = input->header.start + 8 + load_be32(opening + 4);
    return CUFLAC_OK;
}

static const struct chunk_rule rules[] = {
    {"COMM", CHUNK_FORMAT, read_common},    {"CHAN", CHUNK_STRUCTURE, read_layout},
    {"NAME", CHUNK_TAGS, read_text},        {"AUTH", CHUNK_TAGS, read_text},
    {"(c) ", CHUNK_TAGS, read_text},        {"ANNO", CHUNK_TAGS, read_text},
    {"COMT", CHUNK_TAGS, read_comments},    {"ID3 ", CHUNK_TAGS, cf_walk_read_id3},
    {"id3 ", CHUNK_TAGS, cf_walk_read_id3}, {"MARK", CHUNK_CONTENT, NULL},
    {"INST", CHUNK_CONTENT, NULL},          {"APPL", CHUNK_CONTENT, NULL},
    {"FVER", CHUNK_FILLER, NULL},           {"PEAK", CHUNK_FILLER, NULL},
    {"FLLR", CHUNK_FILLER, NULL},           {0},
};

const struct dialect cf_aiff_dialect = {
    .opening_size = 12,
    .id_size = 4,
    .size_size = 4,
    .alignment = 2,
    .big_endian = true,
    .audio_id = "SSND",
    .audio_prefix_size = 8,
    .foreign_id = "aiff",
    .rules = rules,
    .read_opening = read_opening,
    .read_audio = read_sound,
};
