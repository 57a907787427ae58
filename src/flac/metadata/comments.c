/* Finds, adds and removes a list's tags, which FLAC stores as Vorbis comments. */
#include "flac/metadata/blocks.h"

#include "base/array.h"
#include "base/text.h"

#include <stdio.h>

enum {
    COUNT_SIZE = 4 /* before each text, and before the list of tags */
};

/* The vendor is whoever wrote the audio, so a file's own is never kept. */
static const char vendor[] = PACKAGE_STRING;

cuflac_status cf_blocks_start_tags(struct blocks *blocks, struct error *error)
{
    if (blocks->tag_block)
        return CUFLAC_OK;
    struct block *block =
        cf_block_new(FLAC__METADATA_TYPE_VORBIS_COMMENT, 2 * COUNT_SIZE + strlen(vendor));
    TRY(cf_blocks_append(blocks, block, error));
    blocks->tag_block = block;
    return CUFLAC_OK;
}

/* Unlike the rest of FLAC, Vorbis comments are little-endian. */
static uint8_t *put_text(uint8_t *to, struct view text)
{
    store_le32(to, (uint32_t)text.size);
    memcpy(to + COUNT_SIZE, text.data, text.size);
    return to + COUNT_SIZE + text.size;
}

void cf_serialise_tags(const struct blocks *blocks, uint8_t *to)
{
    to = put_text(to, view_of_string(vendor));
    store_le32(to, cf_blocks_tag_count(blocks));
    to += COUNT_SIZE;
    for (size_t i = 0; i < blocks->comment_count; i++)
        to = put_text(to, blocks->comments[i]);
}

bool cf_tag_has_name(const char *tag, const char *name)
{
    for (; *name && *name != '*' && upper_case(*tag) == upper_case(*name); tag++)
        name++;
    return *name == '*' || (!*name && *tag == '=');
}

/* The value of the first tag, among the first `count`, whose name is the `length` bytes at `name`.
 */
static const char *find_value(const struct blocks *blocks, size_t count, const char *name,
                              size_t length)
{
    for (uint32_t i = 0; i < count; i++) {
        const char *tag = cf_blocks_tag_at(blocks, i);
        size_t same = 0;
        while (same < length && upper_case(tag[same]) == upper_case(name[same]))
            same++;
        if (same == length && tag[length] == '=')
            return tag + length + 1;
    }
    return NULL;
}

const char *cf_blocks_tag(const struct blocks *blocks, const char *name)
{
    return find_value(blocks, blocks->comment_count, name, strlen(name));
}

/* Takes `text`, which has `length` bytes and a null. A null one counts as a failed allocation. */
static cuflac_status append_comment(struct blocks *blocks, char *text, size_t length,
                                    struct error *error)
{
    if (!text ||
        !APPEND(blocks->comments, blocks->comment_count, (struct view){(uint8_t *)text, length})) {
        free(text);
        return FAIL_MEMORY(error);
    }
    blocks->tag_block->length += (uint32_t)(COUNT_SIZE + length);
    return CUFLAC_OK;
}

cuflac_status cf_blocks_add_comment(struct blocks *blocks, struct view tag, struct error *error)
{
    TRY(cf_blocks_start_tags(blocks, error));
    if (tag.size == 0)
        return CUFLAC_OK;
    return append_comment(blocks, cf_text_copy((const char *)tag.data, tag.size), tag.size, error);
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
    if (blocks->tag_block->length + COUNT_SIZE + length > MAX_BLOCK_LENGTH)
        return FAIL(error, CUFLAC_ERROR_ARGUMENT,
                    "with %s, the tags are over FLAC's limit of 16 MiB", name);
    char *text = malloc(length + 1);
    if (text)
        snprintf(text, length + 1, "%s=%s", name, value);
    return append_comment(blocks, text, length, error);
}

bool cf_blocks_remove_tag(struct blocks *blocks, const char *name)
{
    size_t count = blocks->comment_count;
    blocks->comment_count = 0;
    for (size_t i = 0; i < count; i++) {
        struct view tag = blocks->comments[i];
        if (cf_tag_has_name((const char *)tag.data, name)) {
            blocks->tag_block->length -= (uint32_t)(COUNT_SIZE + tag.size);
            free((void *)tag.data);
        } else {
            blocks->comments[blocks->comment_count++] = tag;
        }
    }
    return blocks->comment_count < count;
}

cuflac_status cf_blocks_merge_tags(struct blocks *blocks, const struct blocks *extra,
                                   struct error *error)
{
    TRY(cf_blocks_start_tags(blocks, error));
    size_t known = blocks->comment_count;
    for (uint32_t i = 0; i < extra->comment_count; i++) {
        const char *tag = cf_blocks_tag_at(extra, i), *equals = strchr(tag, '=');
        if (!equals || !find_value(blocks, known, tag, (size_t)(equals - tag)))
            TRY(cf_blocks_add_comment(blocks, extra->comments[i], error));
    }
    return CUFLAC_OK;
}
