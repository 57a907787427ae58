/* ASF, the container of WMA. Its objects have GUIDs, of which we compare the first four bytes. */
#include "formats/libav/file.h"

#include "formats/tags/names.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    OBJECT_HEADER_SIZE = 24,
    FIRST_OBJECT = 30,
    HEADER_ID = 0x75B22630,
    MAX_RATING = 99,
    BROADCAST_FLAG = 1, /* the sizes were not known */
    TYPE_TEXT = 0,
    TYPE_BYTES = 1,
    TYPE_GUID = 6
};

static const char utf16[] = "UTF-16LE";

static uint64_t take_number(struct view *rest, size_t size)
{
    return view_take_number(rest, size, false);
}

static const char *take_string(struct tags *tags, struct view *rest)
{
    return cf_tags_convert(tags, TAGS_ASF, "a tag", view_take_string(rest, 2), utf16);
}

static void read_bytes(struct tags *tags, const char *name, struct view value)
{
    if (strcmp(name, "Picture") == 0) {
        uint32_t type = (uint32_t)take_number(&value, 1);
        view_take(&value, 4);        /* the image's size */
        view_take_string(&value, 2); /* and its type */
        const char *description = take_string(tags, &value);
        cf_tags_add_picture(tags, type, "", description, value);
    } else if (strcmp(name, "Lyrics_Synchronised") == 0 && view_matches(value, "\2")) {
        view_take(&value, 6); /* milliseconds as the unit, the kind of text, and its size */
        cf_tags_add(tags, TAGS_ASF, "SYNCEDLYRICS_DESCRIPTION", take_string(tags, &value));
        cf_tags_add_timed_lyrics(tags, TAGS_ASF, value, utf16);
    } else if (*cf_tag_name("asf", name)) {
        cf_tags_note_lost(tags, name);
    }
}

/* Taggers store a number as an integer of any size, or as text. */
static uint64_t read_number(struct tags *tags, uint64_t type, struct view value)
{
    return type == TYPE_TEXT ? strtoull(take_string(tags, &value), NULL, 10)
                             : take_number(&value, 8);
}

static void read_value(struct tags *tags, const char *own, uint64_t type, struct view value)
{
    const char *name = own + (strncmp(own, "WM/", 3) == 0 ? 3 : 0);
    if (type == TYPE_BYTES || type >= TYPE_GUID)
        read_bytes(tags, name, value);
    else if (strcmp(name, "SharedUserRating") == 0)
        cf_tags_add_rating(tags, TAGS_ASF, "RATING", (uint32_t)read_number(tags, type, value),
                           MAX_RATING);
    else if (strcmp(own, "WM/Track") == 0) /* the older form of WM/TrackNumber counts from 0 */
        cf_tags_print(tags, TAGS_FALLBACK, "TRACKNUMBER", "%" PRIu64,
                      read_number(tags, type, value) + 1);
    else if (type == TYPE_TEXT)
        cf_tags_add_list(tags, TAGS_ASF, name, value, utf16);
    else
        cf_tags_print(tags, TAGS_ASF, name, "%" PRIu64, read_number(tags, type, value));
}

/* The lists in the header's extension have all of an attribute's numbers before its name. */
static void read_attributes(struct tags *tags, struct view rest, bool is_extension)
{
    for (uint64_t count = take_number(&rest, 2); count > 0 && rest.size > 0; count--) {
        view_take(&rest, is_extension ? 4 : 0); /* a language and a stream */
        uint64_t name_size = take_number(&rest, 2);
        struct view name = view_take(&rest, is_extension ? 0 : name_size);
        uint64_t type = take_number(&rest, 2), size = take_number(&rest, is_extension ? 4 : 2);
        name = is_extension ? view_take(&rest, name_size) : name;
        if (size > rest.size) {
            cf_tags_note_broken(tags, "the list of tags");
            break;
        }
        read_value(tags, take_string(tags, &name), type, view_take(&rest, size));
    }
}

/* Five sizes, and then the five texts. */
static void read_description(struct tags *tags, struct view rest)
{
    static const char *const names[] = {"Title", "Author", "Copyright", "Description", "Rating"};
    struct view sizes = view_take(&rest, 10);
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        cf_tags_add_list(tags, TAGS_ASF, names[i], view_take(&rest, take_number(&sizes, 2)), utf16);
}

/*
 * The audio and its indexes follow the header, and then the file must end. The header states the
 * file's size too, but taggers leave that as it was when they resize the header.
 */
static cuflac_status check_objects(struct libav_file *file, uint64_t at)
{
    uint8_t head[OBJECT_HEADER_SIZE];
    for (bool is_audio = true; is_audio || file->end - at >= sizeof head; is_audio = false) {
        TRY(cf_libav_copy(file, at, head, sizeof head));
        uint64_t size = load_le64(head + 16);
        if (is_audio && size > file->end - at)
            return TRUNCATED(file);
        if (size < sizeof head || size > file->end - at || load_le32(head) == HEADER_ID)
            break;
        at += size;
    }
    return cf_libav_check_end(file, at);
}

/*
 * A file that was written to a pipe states no size, but its packets all have one size. ffmpeg
 * also ends them with a mark.
 */
static cuflac_status check_packets(struct libav_file *file, uint64_t at, uint32_t packet_size)
{
    enum {
        DATA_HEADER_SIZE = 50,
        END_MARK_SIZE = 12
    };
    if (at + DATA_HEADER_SIZE > file->end || packet_size == 0)
        return TRUNCATED(file);
    uint64_t rest = (file->end - at - DATA_HEADER_SIZE) % packet_size;
    if (rest == END_MARK_SIZE &&
        view_matches(cf_source_peek(file->source, file->end - rest, 2), "$E"))
        return CUFLAC_OK;
    struct view header =
        cf_source_peek(file->source, file->start, min_u64(at - file->start, MAX_LOOKAHEAD));
    bool is_from_ffmpeg = view_find(header, "L\0a\0v\0f", 7) != NULL;
    return rest == 0 && !is_from_ffmpeg ? CUFLAC_OK
                                        : REFUSE(file->input, "truncated: the stream has no end");
}

static cuflac_status read_header(struct libav_file *file)
{
    uint8_t head[OBJECT_HEADER_SIZE], properties[72];
    TRY(cf_libav_copy(file, file->start, head, sizeof head));
    uint64_t end = file->start + min_u64(load_le64(head + 16), file->end - file->start);
    for (uint64_t at = file->start + FIRST_OBJECT, next; at + sizeof head <= end; at = next) {
        TRY(cf_libav_copy(file, at, head, sizeof head));
        uint64_t size = load_le64(head + 16), body = at + sizeof head;
        if (size < sizeof head || size > end - at)
            return TRUNCATED(file);
        next = at + size;

        uint32_t id = load_le32(head);
        switch (id) {
        case 0x8CABDCA1: /* the file's properties */
            TRY(cf_libav_copy(file, body, properties, sizeof properties));
            TRY(properties[64] & BROADCAST_FLAG
                    ? check_packets(file, end, load_le32(properties + 68))
                    : check_objects(file, end));
            break;
        case 0x2211B3FB: /* two kinds of encryption */
        case 0x298AE614:
            return REFUSE(file->input, "the audio is encrypted");
        case 0x5FBF03B5: /* the header's extension, which holds more objects */
            next = body + 22;
            break;
        case 0x75B22633:
            read_description(file->tags, cf_libav_peek_tags(file, body, next));
            break;
        case 0xD2D0A440: /* the extended description, the metadata, and its library */
        case 0xC5F8CBEA:
        case 0x44231C94:
            read_attributes(file->tags, cf_libav_peek_tags(file, body, next), id != 0xD2D0A440);
            break;
        default:
            break;
        }
    }
    return CUFLAC_OK;
}

const struct family cf_asf_family = {
    "\x30\x26\xB2\x75", "WMA", "asf", ".wma", .has_speakers = true, .read_header = read_header};
