/* The boxes of MP4 and QuickTime, and the tags in them. A box has a size, a type and a body. */
#include "formats/libav/file.h"

#include "formats/tags/id3.h"
#include "formats/tags/names.h"

#include <inttypes.h>

enum {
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
    return strnlen(type, 5) == 4 && strstr(types, type);
}

bool cf_mp4_take_box(struct view *list, char type[5], struct view *body)
{
    bool is_large = list->size >= 16 && load_be32(list->data) == 1;
    uint64_t size = is_large          ? load_be64(list->data + 8)
                    : list->size >= 8 ? load_be32(list->data)
                                      : 0;
    size_t header_size = is_large ? 16 : 8;
    if (size < header_size || size > list->size)
        return false;
    memcpy(type, list->data + 4, 4);
    type[4] = '\0';
    *body = view_after(view_take(list, size), header_size);
    return true;
}

struct view cf_mp4_find_box(struct view list, const char *wanted)
{
    char type[5];
    for (struct view body; cf_mp4_take_box(&list, type, &body);)
        if (strcmp(type, wanted) == 0)
            return body;
    return view_first(list, 0);
}

/* Without the '©', in Mac OS Roman, that starts the types of three letters. */
static const char *item_name(const char *type)
{
    return type + ((uint8_t)type[0] == 0xA9);
}

static void read_value(struct tags *tags, const char *name, uint32_t type, struct view value)
{
    bool is_number = (type == TYPE_IMPLICIT || type == TYPE_SIGNED || type == TYPE_UNSIGNED) &&
                     value.size <= sizeof(uint64_t);
    uint64_t number = load_number(value.data, is_number ? value.size : 0, true);
    const char *genre = cf_id3_genre((unsigned long)number - 1);

    if (strcmp(name, "covr") == 0 || type == TYPE_JPEG || type == TYPE_PNG)
        cf_tags_add_picture(tags, FRONT_COVER, "", "", value);
    else if (type == TYPE_UTF8 || type == TYPE_UTF16)
        cf_tags_add_list(tags, TAGS_MP4, name, value, type == TYPE_UTF8 ? "UTF-8" : "UTF-16BE");
    else if (is_among(name, "purl egid")) /* a podcast's, which state no type */
        cf_tags_add_text(tags, TAGS_MP4, name, value);
    else if (is_among(name, "trkn disk") && value.size >= 6) /* this format leaves out a zero */
        cf_tags_print(tags, TAGS_MP4, name, "%.0u/%.0u", load_be16(value.data + 2),
                      load_be16(value.data + 4));
    else if (strcmp(name, "gnre") == 0 && genre)
        cf_tags_add(tags, TAGS_MP4, name, genre);
    else if (strcmp(name, "gnre") != 0 && is_number)
        cf_tags_print(tags, TAGS_MP4, name, "%" PRIu64, number);
    else
        cf_tags_note_lost(tags, name);
}

static void check_used_up(struct tags *tags, struct view list)
{
    if (!view_is_null(list))
        cf_tags_note_broken(tags, "the list of tags");
}

/* An item has a box for each value. */
static void read_item(struct tags *tags, struct view key, struct view parts)
{
    static const char quicktime[] = "com.apple.quicktime.";
    view_take(&key, view_matches(key, quicktime) ? strlen(quicktime) : 0);
    const char *name = cf_tags_convert(tags, TAGS_MP4, "a tag's name", key, "UTF-8");
    char type[5];
    for (struct view body; cf_mp4_take_box(&parts, type, &body);)
        if (strcmp(type, "data") == 0 && body.size >= 8)
            read_value(tags, name, load_be24(body.data + 1), view_after(body, 8));
    check_used_up(tags, parts);
}

/* An item's name is its type, or is in a box within it, or its type is a number in the keys. */
static void read_items(struct tags *tags, struct view list, const struct view *keys, size_t count)
{
    char type[5];
    for (struct view parts; cf_mp4_take_box(&list, type, &parts);) {
        uint32_t index = load_be32((const uint8_t *)type) - 1;
        if (index < count)
            read_item(tags, keys[index], parts);
        else if (strcmp(type, "----") == 0)
            read_item(tags, view_after(cf_mp4_find_box(parts, "name"), 4), parts);
        else if (strcmp(type, "free") != 0)
            read_item(tags, view_of_string(item_name(type)), parts);
    }
    check_used_up(tags, list);
}

static void read_meta(struct tags *tags, struct view list)
{
    /* It has a version in MP4, and none in QuickTime. */
    view_take(&list, view_is_null(view_first(list, 4)) ? 4 : 0);
    struct view keys[MAX_KEYS], rest = view_after(cf_mp4_find_box(list, "keys"), 8);
    char type[5];
    size_t count = 0;
    while (count < MAX_KEYS && cf_mp4_take_box(&rest, type, &keys[count]))
        count++;
    for (struct view body; cf_mp4_take_box(&list, type, &body);) {
        if (strcmp(type, "ilst") == 0)
            read_items(tags, body, keys, count);
        else if (strcmp(type, "ID32") == 0) /* behind a version and a language */
            cf_id3v2_read(tags, view_after(body, 6));
        else if (!is_among(type, "hdlr keys free skip mhdr ctry lang dinf"))
            cf_tags_note_lost(tags, type);
    }
    check_used_up(tags, list);
}

/* The user data that is older than iTunes' items. libavformat reads the chapters in "chpl". */
static void read_user_data(struct tags *tags, const char *type, struct view body)
{
    if (item_name(type) != type) { /* QuickTime's: a size and a language before each text */
        while (body.size > 4) {
            const uint8_t *head = view_take(&body, 4).data;
            cf_tags_add_text(tags, TAGS_MP4_USER_DATA, item_name(type),
                             view_take(&body, load_be16(head)));
        }
    } else if (is_among(type, "titl perf auth gnre albm dscp cprt")) { /* 3GPP's */
        cf_tags_add_text(tags, TAGS_MP4_USER_DATA, type, view_after(body, 6));
    } else if (strcmp(type, "yrrc") == 0 && body.size >= 6) {
        cf_tags_print(tags, TAGS_MP4_USER_DATA, "DATE", "%u", load_be16(body.data + 4));
    } else if (strcmp(type, "name") == 0) {
        cf_tags_add_text(tags, TAGS_MP4_USER_DATA, "TITLE", body);
    } else if (body.size > 0 && !is_among(type, "chpl free skip hnti hinf")) {
        cf_tags_note_lost(tags, type);
    }
}

void cf_mp4_read_tags(struct tags *tags, const char *parent, const char *type, struct view body)
{
    /* A box is entered only from one that comes before it here, which limits the depth. */
    static const char nesting[] = "moov trak mdia minf udta";
    if (is_among(type, nesting) && (!*parent || strstr(nesting, type) > strstr(nesting, parent))) {
        char inner_type[5];
        for (struct view inner; cf_mp4_take_box(&body, inner_type, &inner);)
            cf_mp4_read_tags(tags, type, inner_type, inner);
        if (body.size >= 8)
            check_used_up(tags, body);
    } else if (strcmp(type, "meta") == 0) {
        read_meta(tags, body);
    } else if (strcmp(parent, "udta") == 0) {
        read_user_data(tags, type, body);
    } else if (is_among(type, "uuid Xtra XMP_")) {
        cf_tags_note_lost(tags, type);
    }
}
