/* Finds, adds and removes the tags in a list's Vorbis comment block. */
#include "flac/metadata/blocks.h"

#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>

cuflac_status cf_blocks_start_tags(struct blocks *blocks, struct error *error)
{
    if (blocks->tags)
        return CUFLAC_OK;
    return cf_blocks_append(blocks, FLAC__metadata_object_new(FLAC__METADATA_TYPE_VORBIS_COMMENT),
                            error);
}

uint32_t cf_block_tags_length(const FLAC__StreamMetadata *block)
{
    const FLAC__StreamMetadata_VorbisComment *tags = &block->data.vorbis_comment;
    uint32_t length = 8 + tags->vendor_string.length;
    for (uint32_t i = 0; i < tags->num_comments; i++)
        length += 4 + tags->comments[i].length;
    return length;
}

uint32_t cf_blocks_tag_count(const struct blocks *blocks)
{
    return blocks->tags ? blocks->tags->data.vorbis_comment.num_comments : 0;
}

const char *cf_blocks_tag_at(const struct blocks *blocks, uint32_t index)
{
    const char *tag = (const char *)blocks->tags->data.vorbis_comment.comments[index].entry;
    return tag ? tag : "";
}

bool cf_tag_has_name(const char *tag, const char *name)
{
    for (; *name && *name != '*' && upper_case(*tag) == upper_case(*name); tag++)
        name++;
    return *name == '*' || (!*name && *tag == '=');
}

const char *cf_blocks_tag(const struct blocks *blocks, const char *name)
{
    const FLAC__StreamMetadata *block = blocks->tags;
    int at = block ? FLAC__metadata_object_vorbiscomment_find_entry_from(block, 0, name) : -1;
    return at < 0 ? NULL : (char *)block->data.vorbis_comment.comments[at].entry + strlen(name) + 1;
}

typedef FLAC__StreamMetadata_VorbisComment_Entry comment;

static bool has_name_of(const comment *comments, uint32_t count, const comment *tag)
{
    const uint8_t *equals = tag->length ? memchr(tag->entry, '=', tag->length) : NULL;
    for (uint32_t i = 0; equals && i < count; i++)
        if (FLAC__metadata_object_vorbiscomment_entry_matches(comments[i], (char *)tag->entry,
                                                              (uint32_t)(equals - tag->entry)))
            return true;
    return false;
}

/*
 * Makes room for a comment of `length` bytes, and gives its place, or null. libFLAC's own calls
 * take quadratic time, and refuse the malformed comments that an old file may have and is to keep.
 */
static char *append_comment(struct blocks *blocks, size_t length)
{
    FLAC__StreamMetadata_VorbisComment *tags = &blocks->tags->data.vorbis_comment;
    if (blocks->spare_tags == 0) {
        size_t spare = tags->num_comments + 4;
        comment *all = realloc(tags->comments, (tags->num_comments + spare) * sizeof *all);
        if (!all)
            return NULL;
        tags->comments = all;
        blocks->spare_tags = spare;
    }
    uint8_t *entry = calloc(length + 1, 1);
    if (entry) {
        tags->comments[tags->num_comments++] = (comment){(uint32_t)length, entry};
        blocks->spare_tags--;
        blocks->tags->length += (uint32_t)(sizeof(uint32_t) + length);
    }
    return (char *)entry;
}

cuflac_status cf_blocks_add_comment(struct blocks *blocks, const char *tag, struct error *error)
{
    TRY(cf_blocks_start_tags(blocks, error));
    char *entry = append_comment(blocks, strlen(tag));
    if (!entry)
        return FAIL_MEMORY(error);
    memcpy(entry, tag, strlen(tag) + 1);
    return CUFLAC_OK;
}

/* libFLAC's call for this takes quadratic time too. */
bool cf_blocks_remove_tag(struct blocks *blocks, const char *name)
{
    uint32_t count = cf_blocks_tag_count(blocks), kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        FLAC__StreamMetadata_VorbisComment *tags = &blocks->tags->data.vorbis_comment;
        if (cf_tag_has_name(cf_blocks_tag_at(blocks, i), name)) {
            blocks->tags->length -= (uint32_t)sizeof(uint32_t) + tags->comments[i].length;
            free(tags->comments[i].entry);
            tags->num_comments--;
        } else {
            tags->comments[kept++] = tags->comments[i];
        }
    }
    return kept < count;
}

cuflac_status cf_blocks_join_tags(struct blocks *blocks, const FLAC__StreamMetadata *extra,
                                  bool only_new_names, struct error *error)
{
    TRY(cf_blocks_start_tags(blocks, error));
    const FLAC__StreamMetadata_VorbisComment *tags = &blocks->tags->data.vorbis_comment;
    uint32_t known = only_new_names ? tags->num_comments : 0;
    for (uint32_t i = 0; i < extra->data.vorbis_comment.num_comments; i++) {
        const comment *tag = &extra->data.vorbis_comment.comments[i];
        if (tag->length == 0 || has_name_of(tags->comments, known, tag))
            continue;
        char *entry = append_comment(blocks, tag->length);
        if (!entry)
            return FAIL_MEMORY(error);
        memcpy(entry, tag->entry, tag->length);
    }
    return CUFLAC_OK;
}

cuflac_status cf_blocks_add_tag(struct blocks *blocks, const char *name, const char *value,
                                struct error *error)
{
    if (!*name || !FLAC__format_vorbiscomment_entry_name_is_legal(name))
        return FAIL(
            error, CUFLAC_ERROR_ARGUMENT,
            "a tag's name needs one or more ASCII characters from space to '}', but no '='");
    if (!cf_text_is_utf8(value, strlen(value)))
        return FAIL(error, CUFLAC_ERROR_ARGUMENT, "the value of tag %s is not UTF-8", name);

    TRY(cf_blocks_start_tags(blocks, error));
    size_t length = strlen(name) + 1 + strlen(value);
    if (blocks->tags->length + sizeof(uint32_t) + length > MAX_BLOCK_LENGTH)
        return FAIL(error, CUFLAC_ERROR_ARGUMENT,
                    "with %s, the tags are over FLAC's limit of 16 MiB", name);
    char *entry = append_comment(blocks, length);
    if (!entry)
        return FAIL_MEMORY(error);
    snprintf(entry, length + 1, "%s=%s", name, value);
    return CUFLAC_OK;
}
