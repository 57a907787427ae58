/* Sun's AU, and DEC's little-endian form of it: one fixed header, and no chunks. */
#include "formats/chunked/walk.h"

enum {
    HEADER_SIZE = 24,
    CODING_MU_LAW = 1,
    CODING_8_BIT = 2,
    CODING_FLOAT = 6,
    CODING_DOUBLE = 7,
    CODING_A_LAW = 27
};

/* ffmpeg and sox write a line of NAME=VALUE for each tag. Any other line is a comment. */
static void read_annotation(struct chunked_file *file, size_t size)
{
    struct tags *tags = file->tags;
    struct view all =
        cf_source_peek(file->source, file->start + HEADER_SIZE, min_u64(size, MAX_TAG_SIZE));
    struct view bytes = view_to_null(all);
    if (size > MAX_TAG_SIZE || !view_is_null(view_after(all, bytes.size)))
        cf_tags_note_lost(tags, "the annotation");
    const char *line = cf_tags_convert(tags, TAGS_OTHER, "the annotation", bytes, NULL);
    for (size_t length; *line; line += length + strspn(line + length, "\r\n")) {
        length = strcspn(line, "\r\n");
        struct view text = {(const uint8_t *)line, length};
        size_t name_length = strcspn(line, "= \r\n");
        if (name_length > 0 && line[name_length] == '=')
            cf_tags_add_pair(tags, TAGS_OTHER, text);
        else
            cf_tags_add_text(tags, TAGS_OTHER, "COMMENT", text);
    }
}

static cuflac_status read_file_header(struct chunked_file *file, const uint8_t *header)
{
    bool big_endian = header[0] == '.';
    uint32_t (*load)(const uint8_t *) = big_endian ? load_be32 : load_le32;
    uint32_t offset = load(header + 4), coding = load(header + 12);
    if (coding == CODING_MU_LAW || coding == CODING_A_LAW)
        return cf_refuse_coding(file->input, coding == CODING_MU_LAW ? "mu-law" : "A-law");
    if (coding < CODING_8_BIT || coding > CODING_DOUBLE)
        return cf_refuse_coding(file->input, "ADPCM or an unknown AU coding");
    if (offset < HEADER_SIZE)
        return REFUSE(file->input, "the header is damaged: it puts the audio within itself");

    uint32_t width = coding == CODING_DOUBLE  ? 8
                     : coding == CODING_FLOAT ? 4
                                              : coding - CODING_8_BIT + 1;
    file->format = (struct pcm_format){load(header + 20), 8 * width, load(header + 16)};
    file->storage = (struct storage){
        .width = width, .is_float = coding >= CODING_FLOAT, .big_endian = big_endian};
    file->audio_chunk = file->audio_body = file->audio_start = file->start + offset;
    file->audio_size = load(header + 8);
    file->has_32_bit_size = true;
    TRY(cf_check_format(file->input, &file->format, &file->storage));
    if (offset <= MAX_BEFORE_AUDIO)
        read_annotation(file, offset - HEADER_SIZE);
    return CUFLAC_OK;
}

const struct dialect cf_au_dialect = {
    .file_header_size = HEADER_SIZE,
    .alignment = 1,
    .read_file_header = read_file_header,
};
