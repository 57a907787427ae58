/* ASF, the container of WMA: objects with a GUID, whose first four bytes tell them apart here. */
#include "formats/libav/file.h"

#include "base/bytes.h"
#include "formats/tags/names.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    OBJECT_HEADER_SIZE = 24,
    FIRST_OBJECT = 30,
    BROADCAST_FLAG = 1, /* the sizes were not known */
    TYPE_TEXT = 0,
    TYPE_BYTES = 1,
    TYPE_GUID = 6
};

/* Takes up to `size` bytes off the front. */
static struct view take(struct view *rest, uint64_t size)
{
    struct view taken = {rest->data, (size_t)min_u64(size, rest->size)};
    *rest = view_after(*rest, taken.size);
    return taken;
}

static uint64_t take_number(struct view *rest, size_t size)
{
    struct view bytes = take(rest, size);
    return load_number(bytes.data, bytes.size, false);
}

static struct view take_string(struct view *rest)
{
    struct view text = {rest->data, 0};
    while (take_number(rest, 2) != 0)
        text.size += 2;
    text.size = (size_t)min_u64(text.size, (uint64_t)(rest->data - text.data));
    return text;
}

static cuflac_status read_picture(struct tags *tags, struct view rest)
{
    uint32_t type = (uint32_t)take_number(&rest, 1);
    take(&rest, 4);     /* the image's size */
    take_string(&rest); /* and its type */
    char *description;
    TRY(cf_tags_convert(tags, take_string(&rest), "UTF-16LE", &description));
    cuflac_status status = cf_tags_add_picture(tags, type, "", description, rest);
    free(description);
    return status;
}

/* Without "WM/". The empty names drop what describes the encoding. */
/* clang-format off */
static const struct tag_name attribute_names[] = {
    {"AlbumArtistSortOrder", "ALBUMARTISTSORT"}, {"AlbumSortOrder", "ALBUMSORT"},
    {"AlbumTitle", "ALBUM"}, {"ArtistSortOrder", "ARTISTSORT"}, {"Author", "ARTIST"},
    {"BeatsPerMinute", "BPM"}, {"ContentGroupDescription", "GROUPING"}, {"Description", "COMMENT"},
    {"ASFLeakyBucketPairs", ""},
    {"DeviceConformanceTemplate", ""}, {"EncodingSettings", "ENCODER"}, {"InitialKey", "KEY"},
    {"IsCompilation", "COMPILATION"}, {"IsVBR", ""}, {"OriginalReleaseYear", "ORIGINALDATE"},
    {"PartOfSet", "DISCNUMBER"}, {"Publisher", "LABEL"}, {"TitleSortOrder", "TITLESORT"},
    {"Track", ""} /* counts from 0, beside TrackNumber */, {"WMADRCAverageReference", ""},
    {"WMADRCAverageTarget", ""}, {"WMADRCPeakReference", ""}, {"WMADRCPeakTarget", ""},
    {"WMFSDKNeeded", ""}, {"WMFSDKVersion", ""}, {"Writer", "LYRICIST"}, {0},
};
/* clang-format on */

static cuflac_status read_value(struct tags *tags, char *own, uint64_t type, struct view value)
{
    bool is_standard = strncmp(own, "WM/", 3) == 0;
    for (char *slash; (slash = strchr(own, '/'));)
        *slash = ' '; /* as MusicBrainz's names have it elsewhere */
    own += is_standard ? 3 : 0;
    const char *name =
        is_standard || strcmp(own, "track") != 0 ? cf_tags_rename(attribute_names, own) : own;

    if (type == TYPE_TEXT)
        return cf_tags_add_named(tags, name, take_string(&value), "UTF-16LE");
    if (type == TYPE_BYTES && strcmp(name, "Picture") == 0)
        return read_picture(tags, value);
    if (type == TYPE_BYTES || type >= TYPE_GUID) {
        if (*name)
            cf_tags_note_lost(tags, own);
        return CUFLAC_OK;
    }
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, take_number(&value, 8));
    return cf_tags_add_named(tags, name, (struct view){(uint8_t *)digits, (size_t)length}, "UTF-8");
}

/* The lists in the header's extension have all an attribute's numbers before its name. */
static cuflac_status read_attributes(struct tags *tags, struct view rest, bool is_extension)
{
    for (uint64_t count = take_number(&rest, 2); count > 0 && rest.size > 0; count--) {
        take(&rest, is_extension ? 4 : 0); /* a language and a stream */
        uint64_t name_size = take_number(&rest, 2);
        struct view name = take(&rest, is_extension ? 0 : name_size);
        uint64_t type = take_number(&rest, 2), size = take_number(&rest, is_extension ? 4 : 2);
        name = is_extension ? take(&rest, name_size) : name;
        if (size > rest.size) {
            cf_tags_note_broken(tags, "the list of tags");
            break;
        }
        char *own;
        TRY(cf_tags_convert(tags, take_string(&name), "UTF-16LE", &own));
        cuflac_status status = read_value(tags, own, type, take(&rest, size));
        free(own);
        TRY(status);
    }
    return CUFLAC_OK;
}

/* Five sizes, and then the five texts. */
static cuflac_status read_description(struct tags *tags, struct view rest)
{
    static const char *const names[] = {"TITLE", "ARTIST", "COPYRIGHT", "COMMENT", "RATING"};
    struct view sizes = take(&rest, 10);
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        struct view text = take(&rest, take_number(&sizes, 2));
        TRY(cf_tags_add_named(tags, names[i], take_string(&text), "UTF-16LE"));
    }
    return CUFLAC_OK;
}

static cuflac_status read_header(struct libav_file *file)
{
    uint8_t head[OBJECT_HEADER_SIZE], properties[68];
    TRY(cf_libav_copy(file, file->start, head, sizeof head));
    uint64_t end = file->start + min_u64(load_le64(head + 16), file->end - file->start);
    for (uint64_t at = file->start + FIRST_OBJECT, next; at + sizeof head <= end; at = next) {
        TRY(cf_libav_copy(file, at, head, sizeof head));
        uint64_t size = load_le64(head + 16), body = at + sizeof head;
        if (size < sizeof head || size > end - at)
            return TRUNCATED(file);
        next = at + size;

        struct view view;
        uint32_t id = load_le32(head);
        switch (id) {
        case 0x8CABDCA1: /* the file's properties */
            TRY(cf_libav_copy(file, body, properties, sizeof properties));
            size = min_u64(load_le64(properties + 16), file->end + 1);
            if (!(properties[64] & BROADCAST_FLAG))
                TRY(cf_libav_check_end(file, file->start + size));
            break;
        case 0x2211B3FB: /* two kinds of encryption */
        case 0x298AE614:
            return REFUSE(file->input, "the audio is encrypted");
        case 0x5FBF03B5: /* the header's extension, which holds more objects */
            next = body + 22;
            break;
        case 0x75B22633:
            TRY(cf_libav_view_tags(file, body, next, &view));
            TRY(read_description(file->tags, view));
            break;
        case 0xD2D0A440: /* the extended description, the metadata, and its library */
        case 0xC5F8CBEA:
        case 0x44231C94:
            TRY(cf_libav_view_tags(file, body, next, &view));
            TRY(read_attributes(file->tags, view, id != 0xD2D0A440));
            break;
        default:
            break;
        }
    }
    return CUFLAC_OK;
}

const struct family cf_asf_family = {"\x30\x26\xB2\x75", "WMA", "asf", .has_speakers = true,
                                     read_header};
