/* Sun's AU, and DEC's little-endian form of it: one fixed header, and no chunks. */
#include "formats/chunked/walk.h"

#include "base/bytes.h"

enum {
    OPENING_SIZE = 24,
    CODING_MU_LAW = 1,
    CODING_8_BIT = 2,
    CODING_32_BIT = 5,
    CODING_FLOAT = 6,
    CODING_DOUBLE = 7,
    CODING_A_LAW = 27
};

static cuflac_status read_opening(struct input *input, const uint8_t *opening)
{
    struct header *header = &input->header;
    bool big_endian = opening[0] == '.';
    uint32_t (*load)(const uint8_t *) = big_endian ? load_be32 : load_le32;
    uint32_t offset = load(opening + 4), coding = load(opening + 12);
    if (coding == CODING_FLOAT || coding == CODING_DOUBLE)
        return cf_refuse_float(input);
    if (coding == CODING_MU_LAW || coding == CODING_A_LAW)
        return cf_refuse_coding(input, coding == CODING_MU_LAW ? "mu-law" : "A-law");
    if (coding < CODING_8_BIT || coding > CODING_32_BIT)
        return cf_refuse_coding(input, "ADPCM or an unknown AU coding");
    if (offset < OPENING_SIZE)
        return REFUSE(input, "the header is damaged: it puts the audio within itself");

    uint32_t width = coding - CODING_8_BIT + 1;
    header->format = (struct pcm_format){load(opening + 20), 8 * width, load(opening + 16)};
    header->storage = (struct storage){.width = width, .big_endian = big_endian};
    header->audio_chunk = header->audio_body = header->audio_start = header->start + offset;
    header->audio_size = load(opening + 8);
    header->has_32_bit_size = true;

    struct view note;
    TRY(cf_source_view(&input->source, header->start + OPENING_SIZE, offset > OPENING_SIZE, &note));
    if (note.size > 0 && note.data[0] != 0)
        cf_tags_note_lost(&input->tags, "annotation");
    return cf_format_check(input);
}

const struct dialect cf_au_dialect = {
    .opening_size = OPENING_SIZE,
    .alignment = 1,
    .read_opening = read_opening,
};
