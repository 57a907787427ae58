/* Apple's Core Audio Format. */
#include "formats/chunked/walk.h"

enum {
    DESCRIPTION_SIZE = 32,
    PACKET_TABLE_HEAD_SIZE = 24,
    MARKER_SIZE = 28,
    STRING_ENTRY_SIZE = 12,
    FLAG_FLOAT = 1,
    FLAG_LITTLE_ENDIAN = 2
};

static double load_double(const uint8_t *from)
{
    uint64_t bits = load_be64(from);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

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
        file->packet_samples = samples_in_packet;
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
    return cf_round_rate(file->input, load_double(body.data), &file->format.rate);
}

static cuflac_status read_layout(struct chunked_file *file, struct view body)
{
    if (file->is_compressed) /* ALAC has its own order, which the decoder knows */
        return CUFLAC_OK;
    TRY(cf_walk_read_layout(file, body));

    /*
     * FFmpeg states its version in the info chunk, which it writes next. A version later than those
     * that were tested may have been corrected.
     */
    static const char key[] = "encoder";
    struct view next = cf_source_peek(file->source, file->chunk.body + file->chunk.size, 4096);
    const uint8_t *found = view_find(next, key, sizeof key);
    char name[16] = "";
    next = view_after(next, found ? (size_t)(found - next.data) + sizeof key : SIZE_MAX);
    memcpy(name, next.data, (size_t)min_u64(next.size, sizeof name - 1));
    uint32_t version = cf_libavformat_version(name);
    file->is_from_ffmpeg |= version > 0 && version < LIBAVFORMAT(64, 0);
    return CUFLAC_OK;
}

static void read_packet_table(struct chunked_file *file, struct view body)
{
    if (body.size >= PACKET_TABLE_HEAD_SIZE) {
        file->packet_count = load_be64(body.data);
        file->valid = min_u64(load_be64(body.data + 8), HUGE_SIZE);
        file->priming = load_be32(body.data + 16);
    }
}

/* A count, then that many pairs of strings in UTF-8. Room for more may follow. */
static void read_info(struct chunked_file *file, struct view body)
{
    for (uint64_t count = view_take_number(&body, 4, true); count > 0; count--) {
        const char *key = (const char *)view_take_string(&body, 1).data;
        if (body.size == 0) {
            cf_tags_note_broken(file->tags, file->chunk.id);
            break;
        }
        cf_tags_add_list(file->tags, TAGS_CAF, key, view_take_string(&body, 1), "UTF-8");
    }
}

static void read_markers(struct chunked_file *file, struct view body)
{
    view_take(&body, 4); /* the kind of time code */
    uint64_t count = view_take_number(&body, 4, true);
    for (; count > 0 && body.size >= MARKER_SIZE; count--) {
        const uint8_t *marker = view_take(&body, MARKER_SIZE).data;
        cf_tags_place_marker(file->tags, load_be32(marker + 12), load_double(marker + 4));
    }
}

/* The markers' names: a table of numbers and offsets, and then the strings that they point to. */
static void read_strings(struct chunked_file *file, struct view body)
{
    uint64_t count = view_take_number(&body, 4, true);
    struct view table = view_take(&body, count * STRING_ENTRY_SIZE);
    size_t total = 0; /* has a limit, since every entry could point to one long string */
    while (table.size >= STRING_ENTRY_SIZE && total <= MAX_TAG_SIZE) {
        const uint8_t *entry = view_take(&table, STRING_ENTRY_SIZE).data;
        struct view name = view_to_null(view_after(body, (size_t)load_be64(entry + 4)));
        total += name.size;
        cf_tags_name_marker(file->tags, load_be32(entry),
                            cf_tags_convert(file->tags, TAGS_CAF, "a marker", name, "UTF-8"));
    }
    if (table.size > 0)
        cf_tags_note_broken(file->tags, file->chunk.id);
}

static const struct chunk_rule rules[] = {
    {"desc", .read = read_description},
    {"chan", .read = read_layout},
    {"pakt", .read_tags = read_packet_table}, /* it may be long, and only its start is needed */
    {"info", .read_tags = read_info},
    {"ID3 ", .read_tags = cf_walk_read_id3},
    {"id3 ", .read_tags = cf_walk_read_id3},
    {"mark", .read_tags = read_markers},
    {"strg", .read_tags = read_strings},
    {.id = "regn"},
    {.id = "uuid"},
    {"free", .is_filler = true},
    {"kuki", .is_filler = true},
    {"peak", .is_filler = true},
    {"ovvw", .is_filler = true},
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
