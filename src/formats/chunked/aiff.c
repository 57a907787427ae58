/* The IFF family: AIFF, AIFF-C, and the Amiga's 8SVX and 16SV. */
#include "formats/chunked/walk.h"

#include "base/text.h"

#include <math.h>

enum {
    COMMON_SIZE = 18,
    COMMENT_HEAD_SIZE = 8,
    MARKER_SIZE = 7, /* with an empty name */
    VOICE_HEADER_SIZE = 20,
    BOTH_SIDES = 6
};

/* AIFF-C's names for PCM. A width of 0 follows from the depth. */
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
    {"fl32", {.width = 4, .is_float = true, .big_endian = true}},
    {"fl64", {.width = 8, .is_float = true, .big_endian = true}},
};

/* An 80-bit floating-point number. */
static double load_extended(const uint8_t *from)
{
    int exponent = load_be16(from) & 0x7FFF;
    double value = ldexp((double)load_be64(from + 2), exponent - 16383 - 63);
    return from[0] & 0x80 ? -value : value;
}

static cuflac_status read_coding(struct chunked_file *file, const uint8_t *id)
{
    char name[5] = "";
    memcpy(name, id, 4);
    for (size_t i = 0; i < sizeof codings / sizeof *codings; i++) {
        if (cf_text_equal_ignoring_case(codings[i].id, name)) {
            file->storage = codings[i].storage;
            return CUFLAC_OK;
        }
    }
    file->is_compressed = memcmp(id, "DWVW", 4) == 0;
    return file->is_compressed ? CUFLAC_OK : cf_refuse_named_coding(file->input, id);
}

static cuflac_status read_common(struct chunked_file *file, struct view body)
{
    if (body.size < COMMON_SIZE)
        return REFUSE(file->input, "the header is damaged: its COMM chunk is too short");
    bool names_coding = file->container == CONTAINER_AIFC && body.size >= COMMON_SIZE + 4;
    TRY(read_coding(file, names_coding ? body.data + COMMON_SIZE : (const uint8_t *)"NONE"));

    file->format.channels = load_be16(body.data);
    file->counted_samples = load_be32(body.data + 2);
    file->format.depth = load_be16(body.data + 6);
    TRY(cf_round_rate(file->input, load_extended(body.data + 8), &file->format.rate));
    /* libsndfile cannot decode other depths of DWVW, and would mix up its channels. */
    if (file->is_compressed &&
        (file->format.channels != 1 || (file->format.depth != 16 && file->format.depth != 24)))
        return UNSUPPORTED(file->input, "DWVW can be read only as mono of 16 or 24 bits");
    /* If the coding fixes the width, trust that: some writers always state a depth of 16. */
    if (file->storage.width == 0)
        file->storage.width = pcm_width(&file->format);
    else if (file->storage.width != pcm_width(&file->format))
        file->format.depth = 8 * file->storage.width;
    return CUFLAC_OK;
}

static cuflac_status read_layout(struct chunked_file *file, struct view body)
{
    TRY(cf_walk_read_layout(file, body));
    file->is_from_ffmpeg |= file->format_offset == 0; /* only old FFmpeg puts the layout first */
    return CUFLAC_OK;
}

static void read_text(struct chunked_file *file, struct view body)
{
    cf_tags_add_text(file->tags, TAGS_RIFF, file->chunk.id, body);
}

/* Each comment has a time, a marker and a size before its text. */
static void read_comments(struct chunked_file *file, struct view body)
{
    for (uint64_t count = view_take_number(&body, 2, true); count > 0; count--) {
        struct view head = view_take(&body, COMMENT_HEAD_SIZE);
        if (head.size < COMMENT_HEAD_SIZE || load_be16(head.data + 6) > body.size) {
            cf_tags_note_broken(file->tags, file->chunk.id);
            break;
        }
        struct view text = view_take(&body, load_be16(head.data + 6));
        cf_tags_add_text(file->tags, TAGS_RIFF, "COMMENT", text);
        view_take(&body, text.size % 2);
    }
}

static void read_markers(struct chunked_file *file, struct view body)
{
    uint64_t count = view_take_number(&body, 2, true);
    for (; count > 0 && body.size >= MARKER_SIZE; count--) {
        const uint8_t *marker = view_take(&body, MARKER_SIZE).data;
        struct view name = view_to_null(view_take(&body, marker[6]));
        view_take(&body, 1 - marker[6] % 2u);
        cf_tags_place_marker(file->tags, load_be16(marker), load_be32(marker + 2));
        cf_tags_name_marker(file->tags, load_be16(marker),
                            cf_tags_convert(file->tags, TAGS_RIFF, "a marker", name, NULL));
    }
}

static const struct chunk_rule aiff_rules[] = {
    {"COMM", .read = read_common},
    {"CHAN", .read = read_layout},
    {"NAME", .read_tags = read_text},
    {"AUTH", .read_tags = read_text},
    {"(c) ", .read_tags = read_text},
    {"ANNO", .read_tags = read_text},
    {"COMT", .read_tags = read_comments},
    {"ID3 ", .read_tags = cf_walk_read_id3},
    {"id3 ", .read_tags = cf_walk_read_id3},
    {"MARK", .read_tags = read_markers},
    {.id = "INST"},
    {.id = "APPL"},
    {"FVER", .is_filler = true},
    {"PEAK", .is_filler = true},
    {"FLLR", .is_filler = true},
    {0},
};

/* ---- 8SVX and 16SV ---- */

static cuflac_status read_voice_header(struct chunked_file *file, struct view body)
{
    if (body.size < VOICE_HEADER_SIZE)
        return REFUSE(file->input, "the header is damaged: its VHDR chunk is too short");
    if (body.data[15] != 0)
        return cf_refuse_coding(file->input, "Fibonacci or exponential deltas");
    uint32_t width = file->first_bytes[8] == '8' ? 1 : 2;
    file->format = (struct pcm_format){1, 8 * width, load_be16(body.data + 12)};
    file->storage = (struct storage){.width = width, .big_endian = true};
    return CUFLAC_OK;
}

static cuflac_status read_sides(struct chunked_file *file, struct view body)
{
    if (body.size >= 4 && load_be32(body.data) >= BOTH_SIDES)
        return UNSUPPORTED(file->input,
                           "8SVX stores one channel after the other, and only mono can be "
                           "read; convert it to WAV first");
    return CUFLAC_OK;
}

static const struct chunk_rule svx_rules[] = {
    {"VHDR", .read = read_voice_header},
    {"CHAN", .read = read_sides},
    {"NAME", .read_tags = read_text},
    {"AUTH", .read_tags = read_text},
    {"(c) ", .read_tags = read_text},
    {"ANNO", .read_tags = read_text},
    {0},
};

/* ---- Writing, with the same bytes as flac ---- */

/* A whole number as an 80-bit floating-point one. */
static uint8_t *put_extended(uint8_t *to, uint32_t value)
{
    uint32_t zeros = (uint32_t)__builtin_clzll(value);
    return put_be(put_be(to, 16383 + 63 - zeros, 2), (uint64_t)value << zeros, 8);
}

static uint8_t *make_header(uint8_t *to, const struct new_header *wanted)
{
    const struct pcm_format *format = &wanted->format;
    bool is_aifc = wanted->container == CONTAINER_AIFC;
    to = put_bytes(to, "FORM", 4) + 4;
    to = put_bytes(to, is_aifc ? "AIFCCOMM" : "AIFFCOMM", 8);
    to = put_be(to, is_aifc ? 24 : 18, 4);
    to = put_be(to, format->channels, 2) + 4;
    to = put_be(to, format->depth, 2);
    to = put_extended(to, format->rate);
    if (is_aifc) /* a coding, with an empty name */
        to = put_bytes(to, wanted->variant == EXPORT_LITTLE_ENDIAN_AIFC ? "sowt" : "NONE", 4) + 2;
    return put_bytes(to, "SSND", 4) + 12;
}

#define IFF_DIALECT                                                                                \
    .file_header_size = 12, .id_size = 4, .size_size = 4, .alignment = 2, .big_endian = true

const struct dialect cf_aiff_dialect = {
    IFF_DIALECT,          .audio_id = "SSND",  .audio_prefix_size = 8,
    .foreign_id = "aiff", .rules = aiff_rules, .make_header = make_header,
};

const struct dialect cf_svx_dialect = {IFF_DIALECT, .audio_id = "BODY", .rules = svx_rules};
