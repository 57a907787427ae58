/* Matroska: a tree of elements, each with an id and a size of varying lengths. */
#include "formats/libav/file.h"

#include "base/bytes.h"
#include "base/text.h"
#include "formats/tags/names.h"

#include <stdio.h>

enum {
    ID_EBML = 0x1A45DFA3,
    ID_SEGMENT = 0x18538067,
    ID_CRC = 0xBF,
    ID_INFO = 0x1549A966,
    ID_TITLE = 0x7BA9,
    ID_TRACKS = 0x1654AE6B,
    ID_TRACK = 0xAE,
    ID_CODEC_HEADER = 0x63A2,
    ID_ATTACHMENTS = 0x1941A469,
    ID_FILE_DESCRIPTION = 0x467E,
    ID_FILE_NAME = 0x466E,
    ID_FILE_TYPE = 0x4660,
    ID_FILE_DATA = 0x465C,
    ID_TAGS = 0x1254C367,
    ID_TARGETS = 0x63C0,
    ID_TARGET_LEVEL = 0x68CA,
    ID_TARGET_CHAPTER = 0x63C4,
    ID_TARGET_ATTACHMENT = 0x63C6,
    ID_SIMPLE_TAG = 0x67C8,
    ID_TAG_NAME = 0x45A3,
    ID_TAG_STRING = 0x4487,
    ID_TAG_BINARY = 0x4485,

    MAX_ELEMENT_HEADER = 12,
    TRACK_LEVEL = 30,
    ALBUM_LEVEL = 50
};

struct element {
    uint32_t id;
    size_t header_size;
    uint64_t size; /* or UNKNOWN_SIZE, as on a pipe */
};

/* The place of a number's first set bit gives its length. 0 if it is invalid. */
static size_t read_number(struct view bytes, uint64_t *number)
{
    size_t length = bytes.size && bytes.data[0] ? (size_t)__builtin_clz(bytes.data[0]) - 23 : 0;
    length = length <= bytes.size ? length : 0;
    *number = load_number(bytes.data, length, true);
    return length;
}

static bool parse_element(struct view bytes, struct element *element)
{
    uint64_t id, size;
    size_t id_length = read_number(bytes, &id);
    size_t size_length = read_number(view_after(bytes, id_length), &size);
    uint64_t all_ones = ((uint64_t)1 << 7 * size_length) - 1;
    size &= all_ones;
    *element = (struct element){(uint32_t)id, id_length + size_length,
                                size == all_ones ? UNKNOWN_SIZE : size};
    return id_length > 0 && id_length <= 4 && size_length > 0;
}

/* Takes the first element off a list in memory. False if there is no whole one. */
static bool take(struct view *list, uint32_t *id, struct view *body)
{
    struct element element;
    if (!parse_element(*list, &element) || element.size > list->size - element.header_size)
        return false;
    *id = element.id;
    *body = (struct view){list->data + element.header_size, (size_t)element.size};
    *list = view_after(*list, element.header_size + body->size);
    return true;
}

/* The body of the first child with that id, or nothing. */
static struct view child(struct view list, uint32_t wanted)
{
    struct view body;
    for (uint32_t id; take(&list, &id, &body);)
        if (id == wanted)
            return body;
    return (struct view){list.data, 0};
}

static void copy_string(char *to, size_t size, struct view text)
{
    snprintf(to, size, "%.*s", (int)text.size, text.data);
}

/* ---- Tags ---- */

/* The empty names drop a muxer's statistics. */
/* clang-format off */
static const struct tag_name album_names[] = {
    {"ARTIST", "ALBUMARTIST"}, {"PART_NUMBER", "DISCNUMBER"}, {"TITLE", "ALBUM"},
    {"REPLAYGAIN_GAIN", "REPLAYGAIN_ALBUM_GAIN"}, {"REPLAYGAIN_PEAK", "REPLAYGAIN_ALBUM_PEAK"}, {0},
}, tag_names[] = {
    {"BPS", ""}, {"DATE_RECORDED", "DATE"}, {"DATE_RELEASED", "DATE"}, {"DURATION", ""},
    {"NUMBER_OF_BYTES", ""}, {"NUMBER_OF_FRAMES", ""}, {"PART_NUMBER", "TRACKNUMBER"},
    {"REPLAYGAIN_GAIN", "REPLAYGAIN_TRACK_GAIN"}, {"REPLAYGAIN_PEAK", "REPLAYGAIN_TRACK_PEAK"},
    {"TOTAL_PARTS", "TRACKTOTAL"}, {"_STATISTICS_TAGS", ""}, {"_STATISTICS_WRITING_APP", ""},
    {"_STATISTICS_WRITING_DATE_UTC", ""}, {0},
};
/* clang-format on */

static uint32_t level_of(struct view tag)
{
    struct view level = child(child(tag, ID_TARGETS), ID_TARGET_LEVEL);
    return level.size > 0 ? level.data[level.size - 1] : ALBUM_LEVEL;
}

static cuflac_status read_tag(struct tags *tags, struct view tag, bool is_of_album)
{
    struct view targets = child(tag, ID_TARGETS), simple;
    if (!view_is_null(child(targets, ID_TARGET_CHAPTER)) ||
        !view_is_null(child(targets, ID_TARGET_ATTACHMENT))) {
        cf_tags_note_lost(tags, "the tags of chapters or attachments");
        return CUFLAC_OK;
    }
    for (uint32_t id; take(&tag, &id, &simple);) {
        if (id != ID_SIMPLE_TAG)
            continue;
        char own[256];
        copy_string(own, sizeof own, child(simple, ID_TAG_NAME));
        const char *name =
            cf_tags_rename(tag_names, is_of_album ? cf_tags_rename(album_names, own) : own);
        TRY(cf_tags_add_named(tags, name, child(simple, ID_TAG_STRING), "UTF-8"));
        if (child(simple, ID_SIMPLE_TAG).size > 0 || child(simple, ID_TAG_BINARY).size > 0)
            cf_tags_note_lost(tags, "nested or binary tags");
    }
    return CUFLAC_OK;
}

/* Most writers put all at the album's level, so that means the album only beside a track's. */
static cuflac_status read_tags(struct tags *tags, struct view list)
{
    struct view tag;
    uint32_t id;
    bool has_levels = false;
    for (struct view rest = list; take(&rest, &id, &tag);)
        has_levels |= id != ID_CRC && level_of(tag) <= TRACK_LEVEL;
    while (take(&list, &id, &tag))
        if (id != ID_CRC)
            TRY(read_tag(tags, tag, has_levels && level_of(tag) >= ALBUM_LEVEL));
    if (list.size > 0)
        cf_tags_note_broken(tags, "the list of tags");
    return CUFLAC_OK;
}

static cuflac_status read_attachments(struct tags *tags, struct view list)
{
    struct view attached;
    for (uint32_t id; take(&list, &id, &attached);) {
        char name[256], description[256];
        struct view data = child(attached, ID_FILE_DATA);
        copy_string(name, sizeof name, child(attached, ID_FILE_NAME));
        copy_string(description, sizeof description, child(attached, ID_FILE_DESCRIPTION));
        const char *extension = strrchr(name, '.');
        if (view_matches(child(attached, ID_FILE_TYPE), "image/"))
            TRY(cf_tags_add_picture(tags, cf_picture_type_named(name), "", description, data));
        else if (extension && cf_text_equal_ignoring_case(extension, ".cue"))
            TRY(cf_tags_add_text(tags, RANK_CONTAINER, "CUESHEET", data));
        else if (data.size > 0)
            cf_tags_note_lost(tags, "an attachment");
    }
    return CUFLAC_OK;
}

/* ---- Structure ---- */

static cuflac_status read_element(struct libav_file *file, uint32_t id, uint64_t body, uint64_t end)
{
    struct view view;
    if (id == ID_TAGS || id == ID_ATTACHMENTS) {
        TRY(cf_libav_view_tags(file, body, end, &view));
        return id == ID_TAGS ? read_tags(file->tags, view) : read_attachments(file->tags, view);
    }
    if (id != ID_INFO && id != ID_TRACKS)
        return CUFLAC_OK;
    TRY(cf_source_view(file->source, body, (size_t)min_u64(end - body, MAX_LOOKAHEAD), &view));
    struct view header = child(child(view, ID_TRACK), ID_CODEC_HEADER);
    if (view_matches(header, "fLaC")) {
        file->flac_header = body + (uint64_t)(header.data - view.data);
        file->flac_header_size = header.size;
    }
    struct view title = child(view, ID_TITLE);
    if (file->tags->wanted)
        return cf_tags_add_coded(file->tags, RANK_CONTAINER, "TITLE", title, "UTF-8");
    if (title.size > 0)
        cf_tags_note_lost(file->tags, "the tags");
    return CUFLAC_OK;
}

/* An element's first child may be a CRC of the others, which libavformat passes over. */
static cuflac_status check_element(struct libav_file *file, uint32_t id, uint64_t body,
                                   uint64_t end)
{
    uint8_t first[6];
    uint32_t crc = 0;
    if (id <= UINT16_MAX || end - body < sizeof first) /* only those with long ids have children */
        return CUFLAC_OK;
    TRY(cf_libav_copy(file, body, first, sizeof first));
    if (first[0] != ID_CRC || first[1] != 0x84)
        return CUFLAC_OK;
    TRY(cf_libav_sum(file, body + sizeof first, end, NULL, &crc));
    if (crc == load_le32(first + 2))
        return CUFLAC_OK;
    if (id != ID_TAGS && id != ID_ATTACHMENTS)
        return DAMAGED(file, "a part of it has a wrong checksum");
    cf_tags_note_broken(file->tags, "the list of tags");
    return CUFLAC_OK;
}

/* Visits the segment's children. An element of unknown size is entered, as the segment is. */
static cuflac_status walk(struct libav_file *file,
                          cuflac_status (*visit)(struct libav_file *, uint32_t, uint64_t, uint64_t))
{
    uint64_t at = file->start, end = file->end;
    while (at < end) {
        struct view view;
        struct element element;
        TRY(cf_source_view(file->source, at, (size_t)min_u64(end - at, MAX_ELEMENT_HEADER), &view));
        if (!parse_element(view, &element) || (element.id == ID_EBML && at > file->start))
            break;
        at += element.header_size;
        if (element.size == UNKNOWN_SIZE)
            continue;
        if (element.size > end - at)
            return TRUNCATED(file);
        if (element.id == ID_SEGMENT) {
            end = at + element.size;
        } else {
            TRY(visit(file, element.id, at, at + element.size));
            at += element.size;
        }
    }
    return cf_libav_check_end(file, at);
}

static cuflac_status read_header(struct libav_file *file)
{
    return walk(file, read_element);
}

static cuflac_status check(struct libav_file *file)
{
    return walk(file, check_element);
}

const struct family cf_matroska_family = {"\x1A\x45\xDF\xA3",   "Matroska",  "matroska",
                                          .has_speakers = true, read_header, check};
