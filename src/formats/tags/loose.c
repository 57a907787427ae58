/* Finds tags from their start or from their end. */
#include "formats/tags/loose.h"

#include "formats/tags/id3.h"

enum {
    MAX_FINAL_NULLS = 4095, /* padding to a sector or a page */
    MAX_FIRST_TAGS = 65536, /* each byte of padding counts as one */
    MAX_LAST_TAGS = 4
};

static bool is_id3v1(struct view bytes)
{
    return bytes.size == ID3V1_SIZE && view_matches(bytes, "TAG");
}

uint64_t cf_loose_tag_size(struct source *source, uint64_t offset)
{
    struct view start = cf_source_peek(source, offset, ID3V1_SIZE + 1);
    if (start.size >= APE_FOOTER_SIZE && view_matches(start, "APETAGEX"))
        return APE_FOOTER_SIZE + (uint64_t)load_le32(start.data + 12);
    return is_id3v1(start) ? ID3V1_SIZE : cf_id3v2_size(start, "ID3");
}

void cf_loose_tag_read(struct source *source, uint64_t offset, uint64_t size, struct tags *tags)
{
    if (!tags)
        return;
    if (size > MAX_TAG_SIZE)
        cf_tags_note_broken(tags, "an ID3 or APE tag");
    struct view tag = cf_source_peek(source, offset, min_u64(size, MAX_TAG_SIZE));
    if (is_id3v1(tag))
        cf_id3v1_read(tags, tag);
    else if (view_matches(tag, "ID3"))
        cf_id3v2_read(tags, tag);
    else
        cf_ape_tag_read(tags, tag);
}

cuflac_status cf_loose_tags_read_first(struct source *source, struct tags *tags)
{
    for (int count = 0; count < MAX_FIRST_TAGS; count++) {
        uint64_t offset = source->position;
        struct view start = cf_source_peek(source, offset, ID3V2_HEADER_SIZE);
        size_t size = cf_id3v2_size(start, "ID3");
        if (offset + size > MAX_BEFORE_AUDIO)
            return FAIL(source->error, CUFLAC_ERROR_INPUT,
                        "the ID3 tag is damaged: it claims to be over the limit of %d MiB",
                        MAX_BEFORE_AUDIO >> 20);
        if (size > 0)
            cf_loose_tag_read(source, offset, size, tags);
        else if (offset > 0 && start.size > 0 && start.data[0] == 0)
            size = 1; /* padding that the tag's size leaves out */
        else
            break;
        if (!cf_source_pass(source, offset + size) && source->deferred == CUFLAC_OK)
            return FAIL(source->error, CUFLAC_ERROR_INPUT,
                        "truncated: the input ends within an ID3 tag, before any audio");
    }
    return source->deferred;
}

/* The size of the tag that lies behind the source's position and ends at `end`, or 0. */
static uint64_t size_of_tag_before(struct source *source, uint64_t end)
{
    uint64_t room = end - source->position, size = min_u64(room, ID3V1_SIZE);
    struct view tail = cf_source_peek(source, end - size, size);
    uint64_t ape = cf_ape_tag_size(view_after(tail, tail.size - APE_FOOTER_SIZE));
    uint64_t id3 = cf_id3v2_size(view_after(tail, tail.size - ID3V2_HEADER_SIZE), "3DI");
    if (ape > 0 && ape <= room)
        return ape;
    if (id3 > 0 && id3 <= room)
        return id3;
    return is_id3v1(tail) && cf_id3v1_is_text(tail) ? ID3V1_SIZE : 0;
}

cuflac_status cf_loose_tags_read_last(struct source *source, struct tags *tags, uint64_t *end)
{
    *end = source->size;
    for (int count = 0; count < MAX_LAST_TAGS && source->seekable; count++) {
        uint64_t size = size_of_tag_before(source, *end);
        if (size == 0)
            break;
        *end -= size;
        cf_loose_tag_read(source, *end, size, tags);
    }
    return source->deferred;
}

/* Returns the offset behind the tags that start before `end`. */
static uint64_t pass_tags(struct source *source, uint64_t offset, uint64_t end, struct tags *tags)
{
    for (int count = 0; count < MAX_LAST_TAGS && offset < end; count++) {
        uint64_t size = cf_loose_tag_size(source, offset);
        if (size == 0 || size > MAX_LOOKAHEAD)
            break;
        cf_loose_tag_read(source, offset, size, tags);
        offset += size;
    }
    return offset;
}

cuflac_status cf_loose_tags_read_rest(struct source *source, uint64_t offset, uint64_t end,
                                      struct tags *tags, bool *is_rest)
{
    uint64_t behind = pass_tags(source, offset, end, NULL);
    size_t nulls = cf_count_final_nulls(source, behind);
    *is_rest =
        behind + nulls == source->size || (offset <= end && behind >= end && end < source->size);
    if (*is_rest)
        pass_tags(source, offset, end, tags);
    return source->deferred;
}

size_t cf_count_final_nulls(struct source *source, uint64_t offset)
{
    struct view rest = cf_source_peek(source, offset, MAX_FINAL_NULLS + 1);
    return rest.size <= MAX_FINAL_NULLS && view_is_null(rest) ? rest.size : 0;
}
