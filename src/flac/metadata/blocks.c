/* Builds libFLAC metadata objects from tags, pictures and application data, and lists them. */
#include "flac/metadata/blocks.h"

#include "base/array.h"
#include "base/text.h"
#include "flac/metadata/image.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

cuflac_status cf_blocks_append(struct blocks *blocks, FLAC__StreamMetadata *block,
                               struct error *error)
{
    if (!block)
        return FAIL_MEMORY(error);
    if (!APPEND(blocks->items, blocks->count, block)) {
        FLAC__metadata_object_delete(block);
        return FAIL_MEMORY(error);
    }
    if (block->type == FLAC__METADATA_TYPE_VORBIS_COMMENT)
        blocks->tags = block;
    return CUFLAC_OK;
}

/* Adds each track as soon as it owns its indexes, so that the copy can be deleted at any point. */
static bool copy_tracks(FLAC__StreamMetadata_CueSheet *to,
                        const FLAC__StreamMetadata_CueSheet *from)
{
    to->tracks = calloc(from->num_tracks, sizeof *to->tracks);
    for (uint32_t i = 0; to->tracks && i < from->num_tracks; i++) {
        FLAC__StreamMetadata_CueSheet_Track track = from->tracks[i];
        size_t size = track.num_indices * sizeof *track.indices;
        if (size > 0) {
            track.indices = malloc(size);
            if (!track.indices)
                return false;
            memcpy(track.indices, from->tracks[i].indices, size);
        }
        to->tracks[to->num_tracks++] = track;
    }
    return to->tracks != NULL;
}

/* If memory runs out while libFLAC 1.4 copies a cue sheet, it frees a part of the original. */
FLAC__StreamMetadata *cf_block_clone(const FLAC__StreamMetadata *block)
{
    if (block->type != FLAC__METADATA_TYPE_CUESHEET || block->data.cue_sheet.num_tracks == 0)
        return FLAC__metadata_object_clone(block);
    FLAC__StreamMetadata bare = *block;
    bare.data.cue_sheet.num_tracks = 0;
    bare.data.cue_sheet.tracks = NULL;
    FLAC__StreamMetadata *copy = FLAC__metadata_object_clone(&bare);
    if (!copy || copy_tracks(&copy->data.cue_sheet, &block->data.cue_sheet))
        return copy;
    FLAC__metadata_object_delete(copy);
    return NULL;
}

FLAC__StreamMetadata *cf_blocks_find(const struct blocks *blocks, FLAC__MetadataType type)
{
    for (size_t i = 0; i < blocks->count; i++)
        if (blocks->items[i]->type == type)
            return blocks->items[i];
    return NULL;
}

bool cf_blocks_remove(struct blocks *blocks, FLAC__MetadataType type)
{
    size_t count = blocks->count;
    blocks->count = 0;
    for (size_t i = 0; i < count; i++)
        if (blocks->items[i]->type == type)
            FLAC__metadata_object_delete(blocks->items[i]);
        else
            blocks->items[blocks->count++] = blocks->items[i];
    if (type == FLAC__METADATA_TYPE_VORBIS_COMMENT)
        *blocks = (struct blocks){.items = blocks->items, .count = blocks->count};
    return blocks->count < count;
}

size_t cf_blocks_length(const struct blocks *blocks)
{
    size_t length = 0;
    for (size_t i = 0; i < blocks->count; i++)
        length += blocks->items[i]->length;
    return length;
}

void cf_blocks_clear(struct blocks *blocks)
{
    for (size_t i = 0; i < blocks->count; i++)
        FLAC__metadata_object_delete(blocks->items[i]);
    free(blocks->items);
    *blocks = (struct blocks){0};
}

/* Appends a new block if it could be `filled`, and frees it if not. */
static cuflac_status append_filled(struct blocks *blocks, FLAC__StreamMetadata *block, bool filled,
                                   struct error *error)
{
    if (block && !filled)
        FLAC__metadata_object_delete(block);
    return cf_blocks_append(blocks, filled ? block : NULL, error);
}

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

/* libFLAC's call for this takes quadratic time too. */
bool cf_blocks_remove_tag(struct blocks *blocks, const char *name)
{
    if (!cf_blocks_tag(blocks, name))
        return false;
    FLAC__StreamMetadata_VorbisComment *tags = &blocks->tags->data.vorbis_comment;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < tags->num_comments; i++) {
        comment tag = tags->comments[i];
        if (FLAC__metadata_object_vorbiscomment_entry_matches(tag, name, (uint32_t)strlen(name))) {
            blocks->tags->length -= (uint32_t)sizeof(uint32_t) + tag.length;
            free(tag.entry);
        } else {
            tags->comments[kept++] = tag;
        }
    }
    tags->num_comments = kept;
    return true;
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

static bool is_printable_ascii(const char *text)
{
    while (*text >= ' ' && *text <= '~')
        text++;
    return !*text;
}

/* Fills in what the caller left to the image. */
static struct picture complete_picture(struct picture picture)
{
    struct image image = cf_image_inspect(picture.data, picture.size);
    if (!picture.mime_type || !*picture.mime_type)
        picture.mime_type = image.width ? image.mime_type : NULL;
    if (!picture.description)
        picture.description = "";
    if (picture.width == 0) {
        picture.width = image.width;
        picture.height = image.height;
        picture.depth = image.depth;
        picture.colors = image.colors;
    }
    return picture;
}

bool cf_blocks_have_picture(const struct blocks *blocks, uint32_t type)
{
    for (size_t i = 0; i < blocks->count; i++)
        if (blocks->items[i]->type == FLAC__METADATA_TYPE_PICTURE &&
            blocks->items[i]->data.picture.type == type)
            return true;
    return false;
}

/* Null if the picture may join the blocks. */
static const char *picture_fault(const struct blocks *blocks, const struct picture *picture)
{
    enum {
        FIXED_FIELDS_SIZE = 32,
        SMALL_ICON = FLAC__STREAM_METADATA_PICTURE_TYPE_FILE_ICON_STANDARD,
        OTHER_ICON = FLAC__STREAM_METADATA_PICTURE_TYPE_FILE_ICON
    };
    if (picture->type >= FLAC__STREAM_METADATA_PICTURE_TYPE_UNDEFINED)
        return "a picture's type is a number from 0 to 20";
    if (picture->size == 0)
        return "the picture is empty";
    if (!picture->mime_type)
        return "the picture is not a whole PNG, JPEG or GIF image: state its MIME type";
    if (!is_printable_ascii(picture->mime_type))
        return "the picture's MIME type is not printable ASCII";
    if (!cf_text_is_utf8(picture->description, strlen(picture->description)))
        return "the picture's description is not UTF-8";
    size_t fields = FIXED_FIELDS_SIZE + strlen(picture->mime_type) + strlen(picture->description);
    if (fields > MAX_BLOCK_LENGTH || picture->size > MAX_BLOCK_LENGTH - fields)
        return "the picture is over FLAC's limit of 16 MiB";
    bool is_png_or_link =
        strcmp(picture->mime_type, "image/png") == 0 || strcmp(picture->mime_type, "-->") == 0;
    if (picture->type == SMALL_ICON &&
        !(is_png_or_link && picture->width == 32 && picture->height == 32))
        return "a picture of type 1 must be a PNG image of 32 by 32 pixels";
    if ((picture->type == SMALL_ICON || picture->type == OTHER_ICON) &&
        cf_blocks_have_picture(blocks, picture->type))
        return "a stream holds only one picture each of types 1 and 2";
    return NULL;
}

/* libFLAC copies the data, but does not declare them constant. */
static bool fill_picture(FLAC__StreamMetadata *block, const struct picture *picture)
{
    FLAC__StreamMetadata_Picture *fields = &block->data.picture;
    fields->type = (FLAC__StreamMetadata_Picture_Type)picture->type;
    fields->width = picture->width;
    fields->height = picture->height;
    fields->depth = picture->depth;
    fields->colors = picture->colors;
    return FLAC__metadata_object_picture_set_mime_type(block, (char *)picture->mime_type, true) &&
           FLAC__metadata_object_picture_set_description(block, (uint8_t *)picture->description,
                                                         true) &&
           FLAC__metadata_object_picture_set_data(block, (uint8_t *)picture->data,
                                                  (uint32_t)picture->size, true);
}

cuflac_status cf_blocks_add_picture(struct blocks *blocks, const struct picture *picture,
                                    struct error *error)
{
    struct picture complete = complete_picture(*picture);
    const char *fault = picture_fault(blocks, &complete);
    if (fault)
        return FAIL(error, CUFLAC_ERROR_ARGUMENT, "%s", fault);
    FLAC__StreamMetadata *block = FLAC__metadata_object_new(FLAC__METADATA_TYPE_PICTURE);
    return append_filled(blocks, block, block && fill_picture(block, &complete), error);
}

static bool fill_application(FLAC__StreamMetadata *block, const uint8_t id[4], const uint8_t *data,
                             size_t size)
{
    memcpy(block->data.application.id, id, sizeof block->data.application.id);
    return size == 0 ||
           FLAC__metadata_object_application_set_data(block, (uint8_t *)data, (uint32_t)size, true);
}

cuflac_status cf_blocks_add_application(struct blocks *blocks, const uint8_t id[4],
                                        const uint8_t *data, size_t size, struct error *error)
{
    if (size > MAX_BLOCK_LENGTH - 4)
        return FAIL(error, CUFLAC_ERROR_ARGUMENT,
                    "an application block is over FLAC's limit of 16 MiB");
    FLAC__StreamMetadata *block = FLAC__metadata_object_new(FLAC__METADATA_TYPE_APPLICATION);
    return append_filled(blocks, block, block && fill_application(block, id, data, size), error);
}
