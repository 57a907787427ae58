/* Matroska: a tree of elements, each with an id and a size of varying lengths. */
#include "formats/libav/file.h"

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
    ID_TRACK_NAME = 0x536E,
    ID_CODEC_HEADER = 0x63A2,
    ID_ATTACHMENTS = 0x1941A469,
    ID_ATTACHED_FILE = 0x61A7,
    ID_FILE_DESCRIPTION = 0x467E,
    ID_FILE_NAME = 0x466E,
    ID_FILE_TYPE = 0x4660,
    ID_FILE_DATA = 0x465C,
    ID_CHAPTERS = 0x1043A770,
    ID_EDITION = 0x45B9,
    ID_CHAPTER = 0xB6,
    ID_CHAPTER_START = 0x91,
    ID_CHAPTER_DISPLAY = 0x80,
    ID_CHAPTER_TITLE = 0x85,
    ID_TAGS = 0x1254C367,
    ID_TAG = 0x7373,
    ID_TARGETS = 0x63C0,
    ID_TARGET_LEVEL = 0x68CA,
    ID_TARGET_CHAPTER = 0x63C4,
    ID_TARGET_ATTACHMENT = 0x63C6,
    ID_SIMPLE_TAG = 0x67C8,
    ID_TAG_NAME = 0x45A3,
    ID_TAG_STRING = 0x4487,
    ID_TAG_BINARY = 0x4485,

    MAX_ELEMENT_HEADER = 12,
    MAX_TAG_NAME = 256, /* which also limits how deep tags nest */
    MAX_CHAPTER_DEPTH = 16,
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

/* Takes elements off a list, up to the first with that id. False if there is no whole one. */
static bool take(struct view *list, uint32_t id, struct view *body)
{
    struct element element;
    while (parse_element(*list, &element) && element.size <= list->size - element.header_size) {
        view_take(list, element.header_size);
        *body = view_take(list, element.size);
        if (element.id == id)
            return true;
    }
    return false;
}

/* The body of the first child with that id, or nothing. */
static struct view child(struct view list, uint32_t id)
{
    struct view body;
    return take(&list, id, &body) ? body : view_first(list, 0);
}

static const char *child_string(struct tags *tags, struct view list, uint32_t id)
{
    return cf_tags_convert(tags, TAGS_MATROSKA, "a tag", child(list, id), "UTF-8");
}

/* ---- Tags, attachments and chapters ---- */

static uint32_t level_of(struct view tag)
{
    struct view level = child(child(tag, ID_TARGETS), ID_TARGET_LEVEL);
    return level.size > 0 ? level.data[level.size - 1] : ALBUM_LEVEL;
}

/* A tag within another has both names, so ARTIST's SORT_WITH becomes ARTISTSORT. */
static void read_simple_tags(struct tags *tags, struct view list, const char *parent,
                             bool is_of_album)
{
    for (struct view simple; take(&list, ID_SIMPLE_TAG, &simple);) {
        const char *own = child_string(tags, simple, ID_TAG_NAME);
        const char *of_album = is_of_album && *own ? cf_tag_name_in_scheme("album", own) : NULL;
        own = of_album ? of_album : *parent && strcmp(own, "SORT_WITH") == 0 ? "SORT" : own;
        char name[MAX_TAG_NAME];
        if (snprintf(name, sizeof name, "%s%s%s", parent, *parent ? "_" : "", own) >=
            MAX_TAG_NAME) {
            cf_tags_note_broken(tags, "the name of a tag");
            continue;
        }
        if (child(simple, ID_TAG_BINARY).size > 0)
            cf_tags_note_lost(tags, name);
        cf_tags_add_list(tags, TAGS_MATROSKA, name, child(simple, ID_TAG_STRING), "UTF-8");
        if (*name)
            read_simple_tags(tags, simple, name, false);
    }
}

/*
 * Most writers put all tags at the album's level. So that level means the album only if there are
 * tags at a track's level too.
 */
static void read_tags(struct tags *tags, struct view list)
{
    struct view tag;
    bool has_levels = false;
    for (struct view rest = list; take(&rest, ID_TAG, &tag);)
        has_levels |= level_of(tag) <= TRACK_LEVEL;
    while (take(&list, ID_TAG, &tag)) {
        struct view targets = child(tag, ID_TARGETS);
        if (view_is_null(child(targets, ID_TARGET_CHAPTER)) &&
            view_is_null(child(targets, ID_TARGET_ATTACHMENT)))
            read_simple_tags(tags, tag, "", has_levels && level_of(tag) >= ALBUM_LEVEL);
        else
            cf_tags_note_lost(tags, "the tags of chapters or attachments");
    }
    if (list.size > 0)
        cf_tags_note_broken(tags, "the list of tags");
}

static void read_attachments(struct tags *tags, struct view list)
{
    for (struct view attached; take(&list, ID_ATTACHED_FILE, &attached);) {
        const char *name = child_string(tags, attached, ID_FILE_NAME);
        const char *extension = strrchr(name, '.');
        struct view data = child(attached, ID_FILE_DATA);
        if (extension && cf_text_equal_ignoring_case(extension, ".cue"))
            cf_tags_add_text(tags, TAGS_OTHER, "CUESHEET", data);
        else if (view_matches(child(attached, ID_FILE_TYPE), "image/"))
            cf_tags_add_picture(tags, cf_picture_type_named(name), "",
                                child_string(tags, attached, ID_FILE_DESCRIPTION), data);
        else
            cf_tags_note_lost(tags, name);
    }
}

/* Chapters within others join the one list that FLAC's tags have. */
static void read_chapters(struct tags *tags, struct view list, int depth)
{
    for (struct view chapter, display; take(&list, ID_CHAPTER, &chapter);) {
        struct view start = child(chapter, ID_CHAPTER_START), rest = chapter;
        bool has_title = take(&rest, ID_CHAPTER_DISPLAY, &display);
        cf_tags_add_chapter(tags, (double)view_take_number(&start, 8, true) / 1e9,
                            has_title ? child_string(tags, display, ID_CHAPTER_TITLE) : "");
        if (take(&rest, ID_CHAPTER_DISPLAY, &display))
            cf_tags_note_lost(tags, "a chapter's other titles");
        if (depth > 0)
            cf_tags_note_quietly(tags, "the nesting of the chapters");
        if (depth < MAX_CHAPTER_DEPTH)
            read_chapters(tags, chapter, depth + 1);
    }
}

static void read_editions(struct tags *tags, struct view list)
{
    struct view edition;
    if (take(&list, ID_EDITION, &edition))
        read_chapters(tags, edition, 0);
    if (take(&list, ID_EDITION, &edition))
        cf_tags_note_lost(tags, "the chapters of other editions");
}

/* ---- Structure ---- */

static void read_tracks(struct libav_file *file, uint64_t offset, struct view all)
{
    for (struct view rest = all, track; take(&rest, ID_TRACK, &track);) {
        struct view header = child(track, ID_CODEC_HEADER);
        if (view_matches(header, "fLaC")) {
            file->flac_header = offset + (uint64_t)(header.data - all.data);
            file->flac_header_size = header.size;
        }
        cf_tags_add_list(file->tags, TAGS_TRACK_NAME, "TITLE", child(track, ID_TRACK_NAME),
                         "UTF-8");
    }
}

static cuflac_status read_element(struct libav_file *file, uint32_t id, uint64_t body, uint64_t end)
{
    struct tags *tags = file->tags;
    if (id == ID_TAGS)
        read_tags(tags, cf_libav_peek_tags(file, body, end));
    else if (id == ID_ATTACHMENTS)
        read_attachments(tags, cf_libav_peek_tags(file, body, end));
    else if (id == ID_CHAPTERS)
        read_editions(tags, cf_libav_peek_tags(file, body, end));
    else if (id == ID_TRACKS)
        read_tracks(file, body, cf_libav_peek_tags(file, body, end));
    else if (id == ID_INFO)
        cf_tags_add_list(tags, TAGS_OTHER, "TITLE",
                         child(cf_libav_peek_tags(file, body, end), ID_TITLE), "UTF-8");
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
        struct view view = cf_source_peek(file->source, at, min_u64(end - at, MAX_ELEMENT_HEADER));
        struct element element;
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

const struct family cf_matroska_family = {"\x1A\x45\xDF\xA3",
                                          "Matroska",
                                          "matroska",
                                          ".mka",
                                          .has_speakers = true,
                                          .reads_chapters = true,
                                          .read_header = read_header,
                                          .check = check};
