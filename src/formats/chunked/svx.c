/* The Amiga's 8SVX, and its 16-bit twin. */
#include "formats/chunked/walk.h"

#include "base/bytes.h"

enum {
    VOICE_HEADER_SIZE = 20,
    BOTH_SIDES = 6
};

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

static cuflac_status read_channels(struct chunked_file *file, struct view body)
{
    if (body.size >= 4 && load_be32(body.data) >= BOTH_SIDES)
        return UNSUPPORTED(file->input,
                           "8SVX stores one channel after the other, and only mono can be "
                           "read; convert it to WAV first");
    return CUFLAC_OK;
}

static const struct chunk_rule rules[] = {
    {"VHDR", CHUNK_FORMAT, read_voice_header},
    {"CHAN", CHUNK_STRUCTURE, read_channels},
    {"NAME", CHUNK_TAGS, cf_walk_read_text},
    {"AUTH", CHUNK_TAGS, cf_walk_read_text},
    {"(c) ", CHUNK_TAGS, cf_walk_read_text},
    {"ANNO", CHUNK_TAGS, cf_walk_read_text},
    {0},
};

const struct dialect cf_svx_dialect = {IFF_DIALECT, .audio_id = "BODY", .rules = rules};
