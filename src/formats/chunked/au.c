/* Sun's AU, and DEC's little-endian form of it: one fixed header, and no chunks. */
#include "formats/chunked/walk.h"

#include "base/bytes.h"

#include <stdlib.h>

enum {
    HEADER_SIZE = 24,
    CODING_MU_LAW = 1,
    CODING_8_BIT = 2,
    CODING_FLOAT = 6,
    CODING_DOUBLE = 7,
    CODING_A_LAW = 27
};

/* ffmpeg and sox write a line of NAME=VALUE for each tag. Any other line is a comment. */
static cuflac_status read_line(struct tags *tags, char *line)
{
    size_t length = strcspn(line, "= ");
    if (length == 0 || line[length] != '=')
        return cf_tags_add(tags, TAGS_OTHER, "COMMENT", line);
    line[length] = '\0';
    return cf_tags_add(tags, TAGS_OTHER, line, line + length + 1);
}

static cuflac_status read_annotation(struct chunked_file *file, size_t size)
{
    struct view all;
    TRY(cf_source_view(file->source, file->start + HEADER_SIZE, (size_t)min_u64(size, MAX_TAG_SIZE),
                       &all));
    struct view bytes = file->tags->wanted ? view_to_null(all) : (struct view){all.data, 0};
    if (size > MAX_TAG_SIZE || !view_is_null(view_after(all, bytes.size)))
        cf_tags_note_lost(file->tags, "the annotation");
    char *text;
    TRY(cf_tags_convert(file->tags, TAGS_OTHER, "the annotation", bytes, NULL, &text));
    cuflac_status status = CUFLAC_OK;
    for (char *line = text, *next; status == CUFLAC_OK && *line; line = next) {
        char *end = line + strcspn(line, "\r\n");
        next = end + strspn(end, "\r\n");
        *end = '\0';
        status = read_line(file->tags, line);
    }
    free(text);
    return status;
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
    return offset <= MAX_BEFORE_AUDIO ? read_annotation(file, offset - HEADER_SIZE) : CUFLAC_OK;
}

const struct dialect cf_au_dialect = {
    .file_header_size = HEADER_SIZE,
    .alignment = 1,
    .read_file_header = read_file_header,
};
