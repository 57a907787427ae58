/* Finds tags that are in no chunk. */
#include "formats/tags/loose.h"

#include "base/bytes.h"
#include "formats/tags/ape.h"
#include "formats/tags/id3.h"

enum {
    MAX_FINAL_NULLS = 4095, /* padding to a sector or a page */
    MAX_FIRST_TAGS = 65536, /* each byte of padding counts as one */
    MAX_LAST_TAGS = 4
};

cuflac_status cf_loose_tag_at(struct source *source, uint64_t offset, struct loose_tag *tag)
{
    struct view view;
    *tag = (struct loose_tag){0};
    TRY(cf_source_view(source, offset, ID3V1_SIZE + 1, &view));
    if (view.size == ID3V1_SIZE && view_matches(view, "TAG"))
        *tag = (struct loose_tag){"ID3v1", ID3V1_SIZE, cf_id3v1_read};
    else if (cf_id3v2_size(view, "ID3") > 0)
        *tag = (struct loose_tag){"ID3v2", cf_id3v2_size(view, "ID3"), cf_id3v2_read};
    else if (view.size >= APE_FOOTER_SIZE && view_matches(view, "APETAGEX"))
        *tag = (struct loose_tag){"APE tag", APE_FOOTER_SIZE + (uint64_t)load_le32(view.data + 12),
                                  cf_ape_tag_read};
    return CUFLAC_OK;
}

cuflac_status cf_loose_tag_read(struct source *source, uint64_t offset, const struct loose_tag *tag,
                                struct tags *tags)
{
    if (!tags)
        return CUFLAC_OK;
    if (!tags->wanted) {
        cf_tags_note_lost(tags, tag->name);
        return CUFLAC_OK;
    }
    struct view bytes;
    TRY(cf_source_view(source, offset, (size_t)min_u64(tag->size, MAX_TAG_SIZE), &bytes));
    if (tag->size > MAX_TAG_SIZE)
        cf_tags_note_broken(tags, tag->name);
    return tag->read(tags, bytes);
}

cuflac_status cf_loose_tags_read_first(struct source *source, struct tags *tags)
{
    for (int count = 0; count < MAX_FIRST_TAGS; count++) {
        struct view view;
        uint64_t offset = source->position;
        TRY(cf_source_view(source, offset, ID3V2_HEADER_SIZE, &view));
        struct loose_tag tag = {"ID3v2", cf_id3v2_size(view, "ID3"), cf_id3v2_read};
        if (offset + tag.size > MAX_BEFORE_AUDIO)
            return FAIL(source->error, CUFLAC_ERROR_INPUT,
                        "the ID3 tag is damaged: it claims to be over the limit of %d MiB",
                        MAX_BEFORE_AUDIO >> 20);
        if (tag.size > 0)
            TRY(cf_loose_tag_read(source, offset, &tag, tags));
        else if (offset > 0 && view.size > 0 && view.data[0] == 0)
            tag.size = 1; /* padding that the tag's size leaves out */
        else
            return CUFLAC_OK;
        TRY(cf_source_seek(source, offset + tag.size));
        if (source->position < offset + tag.size)
            return FAIL(source->error, CUFLAC_ERROR_INPUT,
                        "truncated: the input ends within an ID3 tag, before any audio");
    }
    return CUFLAC_OK;
}

/* The tag that ends at `end` and lies behind the source's position, if there is one. */
static cuflac_status tag_before(struct source *source, uint64_t end, struct loose_tag *tag)
{
    struct view tail;
    size_t size = (size_t)min_u64(end - source->position, ID3V1_SIZE);
    TRY(cf_source_view(source, end - size, size, &tail));
    uint64_t ape_size = cf_ape_tag_size(view_after(tail, size - APE_FOOTER_SIZE));
    uint64_t id3_size = cf_id3v2_size(view_after(tail, size - ID3V2_HEADER_SIZE), "3DI");
    *tag = (struct loose_tag){0};
    if (ape_size > 0 && ape_size <= end - source->position)
        *tag = (struct loose_tag){"APE tag", ape_size, cf_ape_tag_read};
    else if (id3_size > 0 && id3_size <= end - source->position)
        *tag = (struct loose_tag){"ID3v2", id3_size, cf_id3v2_read};
    else if (size == ID3V1_SIZE && view_matches(tail, "TAG") && cf_id3v1_is_text(tail))
        *tag = (struct loose_tag){"ID3v1", ID3V1_SIZE, cf_id3v1_read};
    return CUFLAC_OK;
}

cuflac_status cf_loose_tags_read_last(struct source *source, struct tags *tags, uint64_t *end)
{
    *end = source->size;
    for (int count = 0; count < MAX_LAST_TAGS && source->seekable; count++) {
        struct loose_tag tag;
        TRY(tag_before(source, *end, &tag));
        if (!tag.name)
            break;
        *end -= tag.size;
        TRY(cf_loose_tag_read(source, *end, &tag, tags));
    }
    return CUFLAC_OK;
}

/* Passes over tags until `end`, and reads them unless `tags` is null. */
static cuflac_status pass_tags(struct source *source, uint64_t *offset, uint64_t end,
                               struct tags *tags)
{
    for (int count = 0; count < MAX_LAST_TAGS && *offset < end; count++) {
        struct loose_tag tag;
        TRY(cf_loose_tag_at(source, *offset, &tag));
        if (!tag.name || tag.size > MAX_LOOKAHEAD)
            break;
        TRY(cf_loose_tag_read(source, *offset, &tag, tags));
        *offset += tag.size;
    }
    return CUFLAC_OK;
}

cuflac_status cf_loose_tags_read_rest(struct source *source, uint64_t offset, uint64_t end,
                                      struct tags *tags, bool *is_rest)
{
    uint64_t behind = offset;
    size_t nulls;
    TRY(pass_tags(source, &behind, end, NULL));
    TRY(cf_count_final_nulls(source, behind, &nulls));
    *is_rest =
        behind + nulls == source->size || (offset <= end && behind >= end && end < source->size);
    return *is_rest ? pass_tags(source, &offset, end, tags) : CUFLAC_OK;
}

cuflac_status cf_count_final_nulls(struct source *source, uint64_t offset, size_t *count)
{
    struct view rest;
    TRY(cf_source_view(source, offset, MAX_FINAL_NULLS + 1, &rest));
    *count = rest.size <= MAX_FINAL_NULLS && view_is_null(rest) ? rest.size : 0;
    return CUFLAC_OK;
}
