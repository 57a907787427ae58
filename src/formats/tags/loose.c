/* Finds tags that are in no chunk. */
#include "formats/tags/loose.h"

#include "base/bytes.h"
#include "formats/tags/id3.h"

enum {
    MAX_FINAL_NULLS = 4095, /* padding to a sector or a page */
    MAX_FIRST_TAGS = 65536, /* each byte of padding counts as one */
    APE_HEADER_SIZE = 32    /* and that of its footer */
};

cuflac_status cf_loose_tag_at(struct source *source, uint64_t offset, struct loose_tag *tag)
{
    struct view view;
    *tag = (struct loose_tag){0};
    TRY(cf_source_view(source, offset, ID3V1_SIZE + 1, &view));
    if (view.size == ID3V1_SIZE && view_matches(view, "TAG"))
        *tag = (struct loose_tag){"ID3v1", ID3V1_SIZE, cf_id3v1_read};
    else if (cf_id3v2_size(view) > 0)
        *tag = (struct loose_tag){"ID3v2", cf_id3v2_size(view), cf_id3v2_read};
    else if (view.size >= APE_HEADER_SIZE && view_matches(view, "APETAGEX"))
        *tag = (struct loose_tag){"APE tag", APE_HEADER_SIZE + (uint64_t)load_le32(view.data + 12),
                                  NULL};
    return CUFLAC_OK;
}

cuflac_status cf_loose_tag_read(struct source *source, uint64_t offset, const struct loose_tag *tag,
                                struct tags *tags)
{
    if (!tag->read || !tags->wanted) {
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
        struct loose_tag tag = {"ID3v2", cf_id3v2_size(view), cf_id3v2_read};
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

cuflac_status cf_loose_tags_note_last(struct source *source, struct tags *tags)
{
    struct view tail;
    if (!source->seekable || source->size < APE_HEADER_SIZE + ID3V1_SIZE)
        return CUFLAC_OK;
    TRY(cf_source_view(source, source->size - APE_HEADER_SIZE - ID3V1_SIZE,
                       APE_HEADER_SIZE + ID3V1_SIZE, &tail));
    struct view id3 = view_after(tail, APE_HEADER_SIZE);
    bool has_id3 = view_matches(id3, "TAG") && cf_id3v1_is_text(id3);
    if (view_matches(view_after(tail, has_id3 ? 0 : ID3V1_SIZE), "APETAGEX"))
        cf_tags_note_lost(tags, "APE tag");
    if (has_id3)
        cf_tags_note_lost(tags, "ID3v1");
    return CUFLAC_OK;
}

cuflac_status cf_count_final_nulls(struct source *source, uint64_t offset, size_t *count)
{
    struct view rest;
    TRY(cf_source_view(source, offset, MAX_FINAL_NULLS + 1, &rest));
    *count = rest.size <= MAX_FINAL_NULLS && view_is_null(rest) ? rest.size : 0;
    return CUFLAC_OK;
}
