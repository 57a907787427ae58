/* The framing of an ID3v2 tag: its header, sizes, flags and unsynchronisation. */
#include "formats/tags/id3.h"

#include "base/text.h"

#include <stdlib.h>

enum {
    TAG_UNSYNCHRONISED = 0x80,
    TAG_EXTENDED = 0x40, /* in version 2.2, compressed */
    TAG_HAS_FOOTER = 0x10,
    UNSAFE_BITS = 0x80
};

/* What each version's frame header looks like. The flags are those of its last byte. */
struct version {
    size_t id_size, header_size;
    uint8_t grouped, unreadable /* compressed or encrypted */, unsynchronised, has_length;
};

static const struct version versions[] = {
    [2] = {3, 6, 0, 0, 0, 0},
    [3] = {4, 10, 0x20, 0xC0, 0, 0},
    [4] = {4, 10, 0x40, 0x0C, 0x02, 0x01},
};

struct walk {
    struct id3_tag *tag;
    const struct version *version;
    uint8_t *data; /* a copy of the tag, which undoing unsynchronisation shrinks in place */
    size_t size;
    bool safe_sizes, frames_unsynchronised;
};

/* A "sync-safe" size has seven bits in each byte. */
static bool is_safe(const uint8_t *size)
{
    return ((size[0] | size[1] | size[2] | size[3]) & UNSAFE_BITS) == 0;
}

static size_t load_safe(const uint8_t *size)
{
    return (size_t)size[0] << 21 | (size_t)size[1] << 14 | (size_t)size[2] << 7 | size[3];
}

size_t cf_id3v2_size(struct view bytes, const char *mark)
{
    const uint8_t *header = bytes.data;
    if (bytes.size < ID3V2_HEADER_SIZE || !view_matches(bytes, mark) || header[3] < 2 ||
        header[3] > 4 || !is_safe(header + 6))
        return 0;
    bool has_footer = header[3] == 4 && (header[5] & TAG_HAS_FOOTER);
    return load_safe(header + 6) + (has_footer ? 2 : 1) * (size_t)ID3V2_HEADER_SIZE;
}

/* Removes the null after each 0xFF, and gives the new size. */
static size_t resynchronise(uint8_t *data, size_t size)
{
    size_t kept = 0;
    for (size_t i = 0; i < size; i++) {
        data[kept++] = data[i];
        if (data[i] == 0xFF && i + 1 < size && data[i + 1] == 0)
            i++;
    }
    return kept;
}

/* The size of the frame at `at` with its header, or 0 if there is no whole frame there. */
static size_t frame_size(const struct walk *walk, size_t at)
{
    const struct version *version = walk->version;
    if (walk->size - at < version->header_size)
        return 0;
    const uint8_t *header = walk->data + at, *field = header + version->id_size;
    for (const uint8_t *letter = header; letter < field; letter++) {
        bool pads_old_id = *letter == ' ' && letter == header + 3;
        if ((*letter < 'A' || *letter > 'Z') && (*letter < '0' || *letter > '9') && !pads_old_id)
            return 0;
    }
    if (walk->safe_sizes && !is_safe(field))
        return 0;
    size_t size = version->id_size == 3 ? load_be24(field)
                  : walk->safe_sizes    ? load_safe(field)
                                        : load_be32(field);
    return size <= walk->size - at - version->header_size ? version->header_size + size : 0;
}

/* Whether whole frames lead from `at` to the end, or to padding of nulls. */
static bool frames_are_whole(const struct walk *walk, size_t at)
{
    for (size_t size; (size = frame_size(walk, at)) > 0;)
        at += size;
    return view_is_null((struct view){walk->data + at, walk->size - at});
}

static void read_frames(struct walk *walk, size_t at);

/* An id, the times and offsets of the start and the end, and then frames of the chapter's own. */
static void read_chapter(const struct walk *walk, uint8_t *body, size_t size)
{
    struct id3_tag *tag = walk->tag;
    struct view rest = {body, size};
    view_take_string(&rest, 1);
    double start = (double)view_take_number(&rest, 4, true) / 1000;
    view_take(&rest, 12);
    tag->chapter_title = "";
    struct walk inner = {tag, walk->version, body, size, walk->safe_sizes, false};
    read_frames(&inner, size - rest.size);
    cf_tags_add_chapter(tag->tags, start, tag->chapter_title);
    tag->chapter_title = NULL;
}

static void read_frame(const struct walk *walk, uint8_t *frame, size_t size)
{
    const struct version *version = walk->version;
    char id[5] = "";
    memcpy(id, frame, frame[3] == ' ' ? 3 : version->id_size);
    uint8_t flags = frame[version->header_size - 1], *body = frame + version->header_size;
    size -= version->header_size;
    if (walk->frames_unsynchronised || (flags & version->unsynchronised))
        size = resynchronise(body, size);

    size_t extra = (flags & version->grouped ? 1u : 0u) + (flags & version->has_length ? 4u : 0u);
    if ((flags & version->unreadable) || size < extra)
        cf_tags_note_lost(walk->tag->tags, "a compressed or encrypted ID3 frame");
    else if (strcmp(id, "CHAP") == 0 && !walk->tag->chapter_title)
        read_chapter(walk, body + extra, size - extra);
    else if (strcmp(id, "CTOC") != 0) /* the order of the chapters, which their times give too */
        cf_id3_read_frame(walk->tag, id, (struct view){body + extra, size - extra});
}

static void read_frames(struct walk *walk, size_t at)
{
    bool whole = frames_are_whole(walk, at);
    if (!whole && walk->safe_sizes) {
        /* iTunes wrote version 2.4 with the plain sizes of 2.3. */
        walk->safe_sizes = false;
        whole = frames_are_whole(walk, at);
        walk->safe_sizes = !whole;
    }
    if (!whole)
        cf_tags_note_broken(walk->tag->tags, "the ID3 tag");
    for (size_t size; (size = frame_size(walk, at)) > 0; at += size)
        read_frame(walk, walk->data + at, size);
}

static void add_date(const struct id3_tag *tag)
{
    const char *day = tag->day_and_month;
    if (*tag->year && *day)
        cf_tags_print(tag->tags, TAGS_ID3V2, "DATE", "%s-%s-%.2s", tag->year, day + 2, day);
    else
        cf_tags_add(tag->tags, TAGS_ID3V2, *day ? "TDAT" : "DATE", *day ? day : tag->year);
}

void cf_id3v2_read(struct tags *tags, struct view tag)
{
    if (cf_id3v2_size(tag, "ID3") == 0 || (tag.data[3] == 2 && (tag.data[5] & TAG_EXTENDED))) {
        cf_tags_note_broken(tags, "the ID3 tag");
        return;
    }
    uint8_t version = tag.data[3], flags = tag.data[5];
    struct view body = view_first(view_after(tag, ID3V2_HEADER_SIZE), load_safe(tag.data + 6));
    struct walk walk = {
        .tag = &(struct id3_tag){tags, version == 4, .year = "", .day_and_month = ""},
        .version = &versions[version],
        .data = (uint8_t *)cf_text_copy(body.data, body.size),
        .size = body.size,
        .safe_sizes = version == 4,
        .frames_unsynchronised = version == 4 && (flags & TAG_UNSYNCHRONISED),
    };
    if (!walk.data) {
        (void)FAIL_MEMORY(&tags->error);
        return;
    }
    if (version < 4 && (flags & TAG_UNSYNCHRONISED))
        walk.size = resynchronise(walk.data, walk.size);

    uint64_t extension = 0;
    if ((flags & TAG_EXTENDED) && walk.size >= 4)
        extension = version == 4 ? load_safe(walk.data) : (uint64_t)load_be32(walk.data) + 4;
    if (extension > walk.size)
        cf_tags_note_broken(tags, "the ID3 tag");
    else
        read_frames(&walk, (size_t)extension);
    free(walk.data);
    add_date(walk.tag);
}
