/* Matroska: a tree of elements, each with an id and a size of varying lengths. */
#include "formats/libav/file.h"

#include "base/bytes.h"
#include "base/text.h"
#include "formats/tags/names.h"

#include <stdio.h>
#include <stdlib.h>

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
    ID_ATTACHED_FILE = 0x61A7,
    ID_FILE_DESCRIPTION = 0x467E,
    ID_FILE_NAME = 0x466E,
    ID_FILE_TYPE = 0x4660,
    ID_FILE_DATA = 0x465C,
    ID_CHAPTERS = 0x1043A770,
    ID_EDITION = 0x45B9,
    ID_CHAPTER = 0xB6,
    ID_CHAPTER_DISPLAY = 0x80,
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
    MAX_TAG_NAME = 256, /* which also limits how deep tags nest */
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

/* ---- Tags ---- */

static uint32_t level_of(struct view tag)
{
    struct view level = child(child(tag, ID_TARGETS), ID_TARGET_LEVEL);
    return level.size > 0 ? level.data[level.size - 1] : ALBUM_LEVEL;
}

static cuflac_status child_string(struct tags *tags, struct view list, uint32_t id, char **string)
{
    return cf_tags_convert(tags, TAGS_MATROSKA, "a tag", child(list, id), "UTF-8", string);
}

static cuflac_status read_simple_tags(struct tags *tags, struct view list, const char *parent,
                                      bool is_of_album);

/* A tag within another has both names, so ARTIST's SORT_WITH becomes ARTISTSORT. */
static cuflac_status read_simple_tag(struct tags *tags, struct view simple, const char *parent,
                                     const char *own, bool is_of_album)
{
    const char *of_album = is_of_album ? cf_tag_name_in_scheme("album", own) : NULL;
    own = of_album ? of_album : *parent && strcmp(own, "SORT_WITH") == 0 ? "SORT" : own;
    char name[MAX_TAG_NAME];
    if (snprintf(name, sizeof name, "%s%s%s", parent, *parent ? "_" : "", own) >= MAX_TAG_NAME) {
        cf_tags_note_broken(tags, "the name of a tag");
        return CUFLAC_OK;
    }
    if (child(simple, ID_TAG_BINARY).size > 0)
        cf_tags_note_lost(tags, name);
    TRY(cf_tags_add_list(tags, TAGS_MATROSKA, name, child(simple, ID_TAG_STRING), "UTF-8"));
    return *name ? read_simple_tags(tags, simple, name, false) : CUFLAC_OK;
}

static cuflac_status read_simple_tags(struct tags *tags, struct view list, const char *parent,
                                      bool is_of_album)
{
    struct view simple;
    for (uint32_t id; tags->offered <= MAX_FIELDS && take(&list, &id, &simple);) {
        if (id != ID_SIMPLE_TAG)
            continue;
        char *own;
        TRY(child_string(tags, simple, ID_TAG_NAME, &own));
        cuflac_status status = read_simple_tag(tags, simple, parent, own, is_of_album);
        free(own);
        TRY(status);
    }
    return CUFLAC_OK;
}

static cuflac_status read_tag(struct tags *tags, struct view tag, bool is_of_album)
{
    struct view targets = child(tag, ID_TARGETS);
    if (view_is_null(child(targets, ID_TARGET_CHAPTER)) &&
        view_is_null(child(targets, ID_TARGET_ATTACHMENT)))
        return read_simple_tags(tags, tag, "", is_of_album);
    cf_tags_note_lost(tags, "the tags of chapters or attachments");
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

static cuflac_status read_attachment(struct tags *tags, struct view attached, const char *name)
{
    struct view data = child(attached, ID_FILE_DATA);
    const char *extension = strrchr(name, '.');
    if (extension && cf_text_equal_ignoring_case(extension, ".cue"))
        return cf_tags_add_text(tags, TAGS_OTHER, "CUESHEET", data);
    if (!view_matches(child(attached, ID_FILE_TYPE), "image/")) {
        cf_tags_note_lost(tags, name);
        return CUFLAC_OK;
    }
    char *description;
    TRY(child_string(tags, attached, ID_FILE_DESCRIPTION, &description));
    cuflac_status status =
        cf_tags_add_picture(tags, cf_picture_type_named(name), "", description, data);
    free(description);
    return status;
}

static cuflac_status read_attachments(struct tags *tags, struct view list)
{
    struct view attached;
    for (uint32_t id; take(&list, &id, &attached);) {
        if (id != ID_ATTACHED_FILE)
            continue;
        char *name;
        TRY(child_string(tags, attached, ID_FILE_NAME, &name));
        cuflac_status status = read_attachment(tags, attached, name);
        free(name);
        TRY(status);
    }
    return CUFLAC_OK;
}

/* libavformat gives the chapters, but none within another, and one title for each. */
static cuflac_status check_chapters(struct tags *tags, struct view list)
{
    struct view edition, chapter, part;
    for (uint32_t id, editions = 0; take(&list, &id, &edition);) {
        if (id != ID_EDITION)
            continue;
        if (++editions > 1)
            cf_tags_note_lost(tags, "the chapters of other editions");
        while (take(&edition, &id, &chapter))
            for (int titles = 0; id == ID_CHAPTER && take(&chapter, &id, &part); id = ID_CHAPTER)
                if (id == ID_CHAPTER || (id == ID_CHAPTER_DISPLAY && ++titles > 1))
                    cf_tags_note_lost(tags, "nested chapters, or a chapter's other titles");
    }
    return CUFLAC_OK;
}

/* ---- Structure ---- */

static cuflac_status read_element(struct libav_file *file, uint32_t id, uint64_t body, uint64_t end)
{
    struct view view;
    if (id == ID_TAGS || id == ID_ATTACHMENTS || id == ID_CHAPTERS) {
        TRY(cf_libav_view_tags(file, body, end, &view));
        return id == ID_TAGS       ? read_tags(file->tags, view)
               : id == ID_CHAPTERS ? check_chapters(file->tags, view)
                                   : read_attachments(file->tags, view);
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
        return cf_tags_add_list(file->tags, TAGS_OTHER, "TITLE", title, "UTF-8");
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
