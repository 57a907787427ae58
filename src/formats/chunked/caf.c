/* Apple's Core Audio Format. */
#include "formats/chunked/walk.h"

#include "base/bytes.h"
#include "formats/chunked/markers.h"

#include <stdio.h>

enum {
    DESCRIPTION_SIZE = 32,
    PACKET_TABLE_HEAD_SIZE = 24,
    FLAG_FLOAT = 1,
    FLAG_LITTLE_ENDIAN = 2
};

static cuflac_status read_description(struct chunked_file *file, struct view body)
{
    if (body.size < DESCRIPTION_SIZE)
        return REFUSE(file->input, "the header is damaged: its desc chunk is too short");
    const uint8_t *coding = body.data + 8;
    uint32_t flags = load_be32(body.data + 12), stride = load_be32(body.data + 16);
    uint32_t samples_in_packet = load_be32(body.data + 20), channels = load_be32(body.data + 24);

    file->is_compressed = memcmp(coding, "alac", 4) == 0;
    if (file->is_compressed) {
        /* The decoder finds the real depth. */
        file->format.depth = MAX_DEPTH;
        file->storage.width = 4;
        file->packets.packet_samples = samples_in_packet;
    } else if (memcmp(coding, "lpcm", 4) != 0) {
        return cf_refuse_named_coding(file->input, coding);
    } else if (channels > 0 && (samples_in_packet != 1 || stride % channels != 0)) {
        return REFUSE(file->input,
                      "the header is damaged: its packet size does not fit its channels");
    } else {
        file->format.depth = load_be32(body.data + 28);
        file->storage.width = channels > 0 ? stride / channels : 0;
        file->storage.is_float = flags & FLAG_FLOAT;
        file->storage.big_endian = !(flags & FLAG_LITTLE_ENDIAN);
    }
    file->format.channels = channels;

    uint64_t bits = load_be64(body.data);
    double rate;
    memcpy(&rate, &bits, sizeof rate);
    return cf_round_rate(file->input, rate, &file->format.rate);
}

static cuflac_status read_layout(struct chunked_file *file, struct view body)
{
    /*
     * FFmpeg states its version in the info chunk, which it writes next. A version later than those
     * that were tested may have been corrected.
     */
    static const char key[] = "encoder";
    char name[16];
    if (file->is_compressed) /* ALAC has its own order, known to the decoder */
        return CUFLAC_OK;
    TRY(cf_walk_read_layout(file, body));
    struct view next;
    TRY(cf_source_view(file->source, file->chunk.body + file->chunk.size, 4096, &next));
    const uint8_t *found = view_find(next, key, sizeof key);
    next = view_after(next, found ? (size_t)(found - next.data) + sizeof key : SIZE_MAX);
    snprintf(name, sizeof name, "%.*s", (int)next.size, next.data);
    uint32_t version = cf_libavformat_version(name);
    file->is_from_ffmpeg |= version > 0 && version < LIBAVFORMAT(64, 0);
    return CUFLAC_OK;
}

static cuflac_status read_packet_table(struct chunked_file *file, struct view body)
{
    if (body.size >= PACKET_TABLE_HEAD_SIZE) {
        file->packets.count = load_be64(body.data);
        file->packets.valid = min_u64(load_be64(body.data + 8), HUGE_SIZE);
        file->packets.priming = load_be32(body.data + 16);
    }
    return CUFLAC_OK;
}

/* A count, then that many pairs of strings in UTF-8. Room for more may follow. */
static cuflac_status read_info(struct chunked_file *file, struct view body)
{
    struct view rest = view_after(body, 4);
    for (uint32_t count = body.size >= 4 ? load_be32(body.data) : 0; count > 0; count--) {
        const char *key = (const char *)rest.data;
        rest = view_after(rest, view_to_null(rest).size + 1);
        if (rest.size == 0) {
            cf_tags_note_broken(file->tags, file->chunk.id);
            break;
        }
        TRY(cf_tags_add_list(file->tags, TAGS_CAF, key, view_take_string(&rest, 1), "UTF-8"));
    }
    return CUFLAC_OK;
}

static const struct chunk_rule rules[] = {
    {"desc", CHUNK_FORMAT, read_description},
    {"chan", CHUNK_STRUCTURE, read_layout},
    {"info", CHUNK_TAGS, read_info},
    {"ID3 ", CHUNK_TAGS, cf_walk_read_id3},
    {"id3 ", CHUNK_TAGS, cf_walk_read_id3},
    {"mark", CHUNK_TAGS, cf_read_caf_markers},
    {"regn", CHUNK_CONTENT, NULL},
    {"strg", CHUNK_TAGS, cf_read_caf_strings},
    {"uuid", CHUNK_CONTENT, NULL},
    {"free", CHUNK_FILLER, NULL},
    {"kuki", CHUNK_FILLER, NULL},
    {"pakt", CHUNK_INDEX, read_packet_table},
    {"peak", CHUNK_FILLER, NULL},
    {"ovvw", CHUNK_FILLER, NULL},
    {0},
};

const struct dialect cf_caf_dialect = {
    .file_header_size = 8,
    .id_size = 4,
    .size_size = 8,
    .alignment = 2, /* CAF has no padding, but libsndfile pads its audio */
    .big_endian = true,
    .audio_id = "data",
    .audio_prefix_size = 4, /* a count of edits */
    .rules = rules,
};
