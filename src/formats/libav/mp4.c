/* MP4 and QuickTime: a tree of boxes, each with a size and a type. */
#include "formats/libav/file.h"

#include "base/bytes.h"
#include "formats/tags/id3.h"
#include "formats/tags/names.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    HEADER_SIZE = 8,
    MAX_DEPTH_OF_BOXES = 8,
    MAX_SMALL_BOX = 4096,
    TYPE_IMPLICIT = 0,
    TYPE_UTF8 = 1,
    TYPE_UTF16 = 2,
    TYPE_SIGNED = 21,
    TYPE_UNSIGNED = 22
};

/* ---- Tags ---- */

/* Without the first byte, 0xA9, of the names that have three letters. */
/* clang-format off */
static const struct tag_name item_names[] = {
    {"aART", "ALBUMARTIST"}, {"alb", "ALBUM"}, {"ART", "ARTIST"}, {"cmt", "COMMENT"},
    {"cpil", "COMPILATION"}, {"cprt", "COPYRIGHT"}, {"cpy", "COPYRIGHT"}, {"day", "DATE"},
    {"des", "DESCRIPTION"}, {"desc", "DESCRIPTION"}, {"disk", "DISCNUMBER"}, {"enc", "ENCODEDBY"},
    {"gen", "GENRE"}, {"gnre", "GENRE"}, {"grp", "GROUPING"}, {"lyr", "LYRICS"},
    {"mvc", "MOVEMENTTOTAL"}, {"mvi", "MOVEMENT"}, {"mvn", "MOVEMENTNAME"}, {"nam", "TITLE"},
    {"pgap", ""}, {"shwm", "SHOWMOVEMENT"}, {"soaa", "ALBUMARTISTSORT"}, {"soal", "ALBUMSORT"},
    {"soar", "ARTISTSORT"}, {"soco", "COMPOSERSORT"}, {"sonm", "TITLESORT"}, {"swr", "ENCODER"},
    {"tmpo", "BPM"}, {"too", "ENCODER"}, {"trkn", "TRACKNUMBER"}, {"wrk", "WORK"},
    {"wrt", "COMPOSER"}, {0},
};
/* clang-format on */

/* Takes the first box off a list in memory. False if there is no whole one. */
static bool take_box(struct view *list, char type[5], struct view *body)
{
    size_t size = list->size >= HEADER_SIZE ? load_be32(list->data) : 0;
    if (size < HEADER_SIZE || size > list->size)
        return false;
    snprintf(type, 5, "%.4s", (const char *)list->data + 4);
    *body = (struct view){list->data + HEADER_SIZE, size - HEADER_SIZE};
    *list = view_after(*list, size);
    return true;
}

static const char *item_name(const char *type)
{
    return cf_tags_rename(item_names, type + ((uint8_t)type[0] == 0xA9));
}

static cuflac_status read_value(struct libav_file *file, const char *item, const char *name,
                                uint32_t type, struct view value)
{
    if (strcmp(item, "covr") == 0)
        return cf_tags_add_picture(file->tags, FRONT_COVER, "", "", value);
    if (type == TYPE_UTF8 || type == TYPE_UTF16)
        return cf_tags_add_named(file->tags, name, value, type == TYPE_UTF8 ? "UTF-8" : "UTF-16BE");

    char digits[24] = "";
    const char *text = digits;
    uint64_t number = load_number(value.data, (size_t)min_u64(value.size, sizeof number), true);
    if ((strcmp(item, "trkn") == 0 || strcmp(item, "disk") == 0) && value.size >= 6)
        snprintf(digits, sizeof digits, "%.0u/%.0u", load_be16(value.data + 2),
                 load_be16(value.data + 4)); /* which leaves out a zero */
    else if (strcmp(item, "gnre") == 0)
        text = cf_id3_genre((unsigned long)number - 1);
    else if (value.size <= sizeof number &&
             (type == TYPE_IMPLICIT || type == TYPE_SIGNED || type == TYPE_UNSIGNED))
        snprintf(digits, sizeof digits, "%" PRIu64, number);
    else
        text = NULL;
    if (!text)
        cf_tags_note_lost(file->tags, name);
    return text ? cf_tags_add(file->tags, RANK_NATIVE, name, text) : CUFLAC_OK;
}

/* An item has a box for each value, and one for its name unless its type is the name. */
static cuflac_status read_items(struct libav_file *file, struct view list)
{
    char item[5], type[5], name[256];
    for (struct view parts, body; take_box(&list, item, &parts);) {
        snprintf(name, sizeof name, "%s", item_name(item));
        if (!*item) /* a number that refers to QuickTime's list of keys */
            cf_tags_note_lost(file->tags, "QuickTime's keyed tags");
        while (take_box(&parts, type, &body)) {
            if (strcmp(type, "name") == 0 && body.size >= 4)
                snprintf(name, sizeof name, "%.*s", (int)body.size - 4, body.data + 4);
            else if (strcmp(type, "data") == 0 && body.size >= 8)
                TRY(read_value(file, item, name, load_be24(body.data + 1), view_after(body, 8)));
        }
        if (strcmp(item, "free") != 0 && parts.size > 0)
            cf_tags_note_broken(file->tags, "the list of tags");
    }
    if (!view_is_null(list))
        cf_tags_note_broken(file->tags, "the list of tags");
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

static bool is_among(const char *type, const char *types)
{
    return strlen(type) == 4 && strstr(types, type);
}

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
    if (strcmp(type, "meta") == 0) { /* which has a version in MP4, and none in QuickTime */
        TRY(cf_source_view(file->source, body, 4, &view));
        body = min_u64(body + (view_is_null(view) ? 4 : 0), end);
    }
    if (is_among(type, "moov trak edts mdia minf dinf stbl udta meta"))
        return depth < MAX_DEPTH_OF_BOXES ? read_boxes(walk, type, body, end, depth + 1)
                                          : CUFLAC_OK;
    if (is_among(type, "mvhd elst smhd dref stsd")) {
        TRY(cf_source_view(file->source, body, (size_t)min_u64(end - body, MAX_SMALL_BOX), &view));
        return read_small_box(walk, type, view);
    }
    if (strcmp(type, "ilst") == 0) {
        TRY(cf_libav_view_tags(file, body, end, &view));
        return read_items(file, view);
    }
    if (strcmp(parent, "udta") == 0 && (uint8_t)type[0] == 0xA9) { /* a size, a language and text */
        TRY(cf_libav_view_tags(file, body, end, &view));
        return cf_tags_add_named(file->tags, item_name(type), view_after(view, 4), NULL);
    }
    if (strcmp(type, "ftyp") == 0 && body > file->start + 2 * HEADER_SIZE)
        return cf_libav_check_end(file, body - HEADER_SIZE);
    if (is_among(type, "uuid ID32 Xtra tags XMP_"))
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
