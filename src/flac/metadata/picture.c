/* Checks a picture, and makes its block. */
#include "flac/metadata/blocks.h"

#include "base/text.h"
#include "flac/metadata/image.h"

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
    if (block && !fill_picture(block, &complete)) {
        FLAC__metadata_object_delete(block);
        block = NULL;
    }
    return cf_blocks_append(blocks, block, error);
}
