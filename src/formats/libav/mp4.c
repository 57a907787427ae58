/* MP4 and QuickTime: a tree of boxes, each with a size and a type. */
#include "formats/libav/file.h"

#include "base/bytes.h"
#include "formats/tags/id3.h"
#include "formats/tags/names.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    HEADER_SIZE = 8,
    MAX_DEPTH_OF_BOXES = 8,
    MAX_SMALL_BOX = 4096,
    MAX_KEYS = 1024,
    TYPE_IMPLICIT = 0,
    TYPE_UTF8 = 1,
    TYPE_UTF16 = 2,
    TYPE_JPEG = 13,
    TYPE_PNG = 14,
    TYPE_SIGNED = 21,
    TYPE_UNSIGNED = 22
};

static bool is_among(const char *type, const char *types)
{
    return strlen(type) == 4 && strstr(types, type);
}

/* ---- Tags ---- */

/* Takes the first box off a list in memory. False if there is no whole one. */
static bool take_box(struct view *list, char type[5], struct view *body)
{
    size_t size = list->size >= HEADER_SIZE ? load_be32(list->data) : 0;
    if (size < HEADER_SIZE || size > list->size)
        return false;
    memcpy(type, list->data + 4, 4);
    type[4] = '\0';
    *body = (struct view){list->data + HEADER_SIZE, size - HEADER_SIZE};
    *list = view_after(*list, size);
    return true;
}

/* Without the '©', in Mac OS Roman, that starts the types of three letters. */
static const char *item_name(const char *type)
{
    return type + ((uint8_t)type[0] == 0xA9);
}

static cuflac_status read_value(struct tags *tags, const char *name, uint32_t type,
                                struct view value)
{
    if (strcmp(name, "covr") == 0 || type == TYPE_JPEG || type == TYPE_PNG)
        return cf_tags_add_picture(tags, FRONT_COVER, "", "", value);
    if (type == TYPE_UTF8 || type == TYPE_UTF16)
        return cf_tags_add_list(tags, TAGS_MP4, name, value,
                                type == TYPE_UTF8 ? "UTF-8" : "UTF-16BE");
    if (strcmp(name, "purl") == 0 || strcmp(name, "egid") == 0) /* a podcast's, with no type */
        return cf_tags_add_text(tags, TAGS_MP4, name, value);
    if ((strcmp(name, "trkn") == 0 || strcmp(name, "disk") == 0) && value.size >= 6)
        return cf_tags_print(tags, TAGS_MP4, name, "%.0u/%.0u", load_be16(value.data + 2),
                             load_be16(value.data + 4)); /* which leaves out a zero */

    bool is_number = type == TYPE_IMPLICIT || type == TYPE_SIGNED || type == TYPE_UNSIGNED;
    uint64_t number = view_take_number(&value, sizeof number, true);
    const char *genre = cf_id3_genre((unsigned long)number - 1);
    if (strcmp(name, "gnre") == 0 && genre)
        return cf_tags_add(tags, TAGS_MP4, name, genre);
    if (strcmp(name, "gnre") != 0 && is_number && value.size == 0)
        return cf_tags_print(tags, TAGS_MP4, name, "%" PRIu64, number);
    cf_tags_note_lost(tags, name);
    return CUFLAC_OK;
}

/* The body of the first box of a type, behind its version and flags, or nothing. */
static struct view find_full_box(struct view list, const char *wanted)
{
    char type[5];
    for (struct view body; take_box(&list, type, &body);)
        if (strcmp(type, wanted) == 0)
            return view_after(body, 4);
    return (struct view){list.data, 0};
}

/* An item has a box for each value. */
static cuflac_status read_item(struct tags *tags, struct view key, struct view parts)
{
    static const char quicktime[] = "com.apple.quicktime.";
    char type[5], *name;
    view_take(&key, view_matches(key, quicktime) ? strlen(quicktime) : 0);
    TRY(cf_tags_convert(tags, TAGS_MP4, "a tag's name", key, "UTF-8", &name));
    cuflac_status status = CUFLAC_OK;
    for (struct view body; status == CUFLAC_OK && take_box(&parts, type, &body);)
        if (strcmp(type, "data") == 0 && body.size >= 8)
            status = read_value(tags, name, load_be24(body.data + 1), view_after(body, 8));
    free(name);
    if (parts.size > 0)
        cf_tags_note_broken(tags, "the list of tags");
    return status;
}

/* An item's name is its type, or is in a box within it, or its type is a number in `keys`. */
static cuflac_status read_items(struct tags *tags, struct view list, struct view keys)
{
    struct view names[MAX_KEYS];
    char type[5];
    uint32_t count = 0;
    for (keys = view_after(keys, 4); count < MAX_KEYS && take_box(&keys, type, &names[count]);)
        count++;
    for (struct view parts; take_box(&list, type, &parts);) {
        uint32_t index = load_be32((const uint8_t *)type) - 1;
        struct view name = index < count               ? names[index]
                           : strcmp(type, "----") == 0 ? find_full_box(parts, "name")
                                                       : view_of_string(item_name(type));
        if (strcmp(type, "free") != 0)
            TRY(read_item(tags, name, parts));
    }
    if (!view_is_null(list))
        cf_tags_note_broken(tags, "the list of tags");
    return CUFLAC_OK;
}

static cuflac_status read_meta(struct tags *tags, struct view list)
{
    /* It has a version in MP4, and none in QuickTime. */
    view_take(&list, list.size >= 4 && load_be32(list.data) == 0 ? 4 : 0);
    struct view keys = find_full_box(list, "keys");
    char type[5];
    for (struct view body; take_box(&list, type, &body);) {
        if (strcmp(type, "ilst") == 0)
            TRY(read_items(tags, body, keys));
        else if (strcmp(type, "ID32") == 0) /* behind a version and a language */
            TRY(cf_id3v2_read(tags, view_after(body, 6)));
        else if (!is_among(type, "hdlr keys free skip mhdr ctry lang dinf"))
            cf_tags_note_lost(tags, type);
    }
    if (!view_is_null(list))
        cf_tags_note_broken(tags, "the list of tags");
    return CUFLAC_OK;
}

/* The user data that is older than iTunes' items. */
static cuflac_status read_user_data(struct tags *tags, const char *type, struct view body)
{
    const char *name = cf_tag_name("mp4", item_name(type));
    if (item_name(type) != type) { /* QuickTime's: a size and a language before each text */
        while (body.size > 4) {
            const uint8_t *head = view_take(&body, 4).data;
            TRY(cf_tags_add_text(tags, TAGS_OTHER, name, view_take(&body, load_be16(head))));
        }
    } else if (is_among(type, "titl perf auth gnre albm dscp cprt")) { /* 3GPP's */
        TRY(cf_tags_add_text(tags, TAGS_OTHER, name, view_after(body, 6)));
    } else if (strcmp(type, "yrrc") == 0 && body.size >= 6) {
        TRY(cf_tags_print(tags, TAGS_OTHER, "DATE", "%u", load_be16(body.data + 4)));
    } else if (strcmp(type, "name") == 0) {
        TRY(cf_tags_add_text(tags, TAGS_OTHER, "TITLE", body));
    } else if (body.size > 0) {
        cf_tags_note_lost(tags, type);
    }
    return CUFLAC_OK;
}

/* ---- Structure ---- */

struct walk {
    struct libav_file *file;
    uint32_t movie_scale; /* ticks in a second */

    /* Of the present track. */
    double edited_seconds;
    bool is_sound;
};

/* Each entry has a duration and a start, of 4 bytes each or in version 1 of 8. */
static double read_edits(const struct walk *walk, struct view body)
{
    size_t size = body.data[0] == 1 ? 8 : 4;
    if (body.size < 8 + 2 * size || walk->movie_scale == 0)
        return 0;
    if (load_be32(body.data + 4) > 1 || !view_is_null((struct view){body.data + 8 + size, size}))
        return -1;
    uint64_t ticks = load_number(body.data + 8, size, true);
    return (double)ticks / walk->movie_scale;
}

static cuflac_status read_small_box(struct walk *walk, const char *type, struct view body)
{
    struct libav_file *file = walk->file;
    if (strcmp(type, "mvhd") == 0 && body.size >= 24) {
        walk->movie_scale = load_be32(body.data + (body.data[0] == 1 ? 20 : 12));
    } else if (strcmp(type, "elst") == 0 && body.size > 0) {
        walk->edited_seconds = read_edits(walk, body);
    } else if (strcmp(type, "smhd") == 0) {
        walk->is_sound = true;
        file->edited_seconds = walk->edited_seconds;
    } else if (strcmp(type, "dref") == 0 && walk->is_sound && body.size >= 20) {
        if (load_be32(body.data + 4) > 1 || !(body.data[19] & 1))
            return REFUSE(file->input, "the file refers to another for its audio, and that is "
                                       "never opened; save it as one file first");
    } else if (strcmp(type, "stsd") == 0 && walk->is_sound) {
        cf_mp4_read_description(file, body);
    }
    return CUFLAC_OK;
}

static cuflac_status read_boxes(struct walk *walk, const char *parent, uint64_t at, uint64_t end,
                                int depth);

static cuflac_status read_box(struct walk *walk, const char *parent, const char *type,
                              uint64_t body, uint64_t end, int depth)
{
    struct libav_file *file = walk->file;
    struct view view;
    if (strcmp(type, "trak") == 0)
        *walk = (struct walk){.file = file, .movie_scale = walk->movie_scale};
    if (is_among(type, "moov trak edts mdia minf dinf stbl udta"))
        return depth < MAX_DEPTH_OF_BOXES ? read_boxes(walk, type, body, end, depth + 1)
                                          : CUFLAC_OK;
    if (is_among(type, "mvhd elst smhd dref stsd")) {
        TRY(cf_source_view(file->source, body, (size_t)min_u64(end - body, MAX_SMALL_BOX), &view));
        return read_small_box(walk, type, view);
    }
    /* libavformat reads the chapters, which are in "chpl" or in a track of their own. */
    bool is_meta = strcmp(type, "meta") == 0;
    if (is_meta || (strcmp(parent, "udta") == 0 && !is_among(type, "chpl free skip hnti hinf"))) {
        TRY(cf_libav_view_tags(file, body, end, &view));
        return is_meta ? read_meta(file->tags, view) : read_user_data(file->tags, type, view);
    }
    if (strcmp(type, "ftyp") == 0 && body > file->start + 2 * HEADER_SIZE)
        return cf_libav_check_end(file, body - HEADER_SIZE);
    if (is_among(type, "uuid Xtra XMP_"))
        cf_tags_note_lost(file->tags, type);
    return CUFLAC_OK;
}

static cuflac_status read_boxes(struct walk *walk, const char *parent, uint64_t at, uint64_t end,
                                int depth)
{
    struct libav_file *file = walk->file;
    for (uint64_t size; end - at >= HEADER_SIZE; at += size) {
        uint8_t header[2 * HEADER_SIZE] = {0};
        char type[5] = "";
        TRY(cf_libav_copy(file, at, header, (size_t)min_u64(end - at, sizeof header)));
        memcpy(type, header + 4, 4);
        size = load_be32(header);
        if (size == 0 && depth == 0) /* which means to the end */
            TRY(cf_libav_check_one_file(file, at + HEADER_SIZE, HEADER_SIZE));
        uint64_t header_size = size == 1 ? sizeof header : HEADER_SIZE;
        size = size == 1 ? load_be64(header + HEADER_SIZE) : size == 0 ? end - at : size;
        if (size > end - at && depth == 0 && is_among(type, "moov moof mdat"))
            return TRUNCATED(file);
        if (size > end - at || size < header_size) {
            if (depth > 0)
                cf_tags_note_broken(file->tags, "a box of the header");
            break;
        }
        TRY(read_box(walk, parent, type, at + header_size, at + size, depth));
    }
    return depth == 0 ? cf_libav_check_end(file, at) : CUFLAC_OK;
}

static cuflac_status read_header(struct libav_file *file)
{
    return read_boxes(&(struct walk){.file = file}, "", file->start, file->end, 0);
}

const struct family cf_mp4_family = {"????ftyp", "MP4", "mov", .has_speakers = true, read_header};
