/* A marker has a number, which ties its position to a name that may be in another chunk. */
#include "formats/chunked/markers.h"

enum {
    WAVE_MARKER_SIZE = 24,
    AIFF_MARKER_SIZE = 7, /* with an empty name */
    CAF_MARKER_SIZE = 28,
    CAF_STRING_ENTRY_SIZE = 12
};

static cuflac_status place(struct chunked_file *file, enum tag_kind kind, uint64_t id,
                           double sample)
{
    /* A chapter's time is only to the millisecond, so it does not stand in for the marker. */
    cf_tags_note_quietly(file->tags, "the exact places of the markers");
    return cf_tags_place_chapter(file->tags, kind, (uint32_t)id, sample, true);
}

cuflac_status cf_read_wave_markers(struct chunked_file *file, struct view body)
{
    bool big_endian = file->dialect->big_endian;
    uint64_t count = view_take_number(&body, 4, big_endian);
    for (; count > 0 && body.size >= WAVE_MARKER_SIZE; count--) {
        const uint8_t *marker = view_take(&body, WAVE_MARKER_SIZE).data;
        TRY(place(file, TAGS_RIFF, load_number(marker, 4, big_endian),
                  (double)load_number(marker + 20, 4, big_endian)));
    }
    return CUFLAC_OK;
}

cuflac_status cf_read_wave_label(struct chunked_file *file, const char *id, struct view body)
{
    if (strcmp(id, "labl") != 0) {
        cf_tags_note_lost(file->tags, "the notes and lengths of the markers");
        return CUFLAC_OK;
    }
    uint32_t marker = (uint32_t)view_take_number(&body, 4, file->dialect->big_endian);
    return cf_tags_name_chapter(file->tags, TAGS_RIFF, marker, view_to_null(body), NULL);
}

cuflac_status cf_read_aiff_markers(struct chunked_file *file, struct view body)
{
    uint64_t count = view_take_number(&body, 2, true);
    for (; count > 0 && body.size >= AIFF_MARKER_SIZE; count--) {
        const uint8_t *marker = view_take(&body, AIFF_MARKER_SIZE).data;
        struct view name = view_to_null(view_take(&body, marker[6]));
        view_take(&body, 1 - marker[6] % 2u);
        TRY(place(file, TAGS_RIFF, load_be16(marker), load_be32(marker + 2)));
        TRY(cf_tags_name_chapter(file->tags, TAGS_RIFF, load_be16(marker), name, NULL));
    }
    return CUFLAC_OK;
}

cuflac_status cf_read_caf_markers(struct chunked_file *file, struct view body)
{
    view_take(&body, 4); /* the kind of time code */
    uint64_t count = view_take_number(&body, 4, true);
    for (; count > 0 && body.size >= CAF_MARKER_SIZE; count--) {
        const uint8_t *marker = view_take(&body, CAF_MARKER_SIZE).data;
        uint64_t bits = load_be64(marker + 4);
        double sample;
        memcpy(&sample, &bits, sizeof sample);
        TRY(place(file, TAGS_CAF, load_be32(marker + 12), sample));
    }
    return CUFLAC_OK;
}

/* A table of numbers and offsets, and then the strings that they point into. */
cuflac_status cf_read_caf_strings(struct chunked_file *file, struct view body)
{
    uint64_t count = view_take_number(&body, 4, true);
    struct view table = view_take(&body, min_u64(count, MAX_FIELDS) * CAF_STRING_ENTRY_SIZE);
    if (count > MAX_FIELDS)
        cf_tags_note_broken(file->tags, file->chunk.id);
    while (count <= MAX_FIELDS && table.size >= CAF_STRING_ENTRY_SIZE) {
        const uint8_t *entry = view_take(&table, CAF_STRING_ENTRY_SIZE).data;
        struct view name = view_to_null(view_after(body, (size_t)load_be64(entry + 4)));
        TRY(cf_tags_name_chapter(file->tags, TAGS_CAF, load_be32(entry), name, "UTF-8"));
    }
    return CUFLAC_OK;
}
