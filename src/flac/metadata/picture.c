/* Checks a picture and makes its block, and reads such a block. */
#include "flac/metadata/blocks.h"

#include "base/text.h"
#include "flac/metadata/image.h"

enum {
    FIXED_FIELDS_SIZE = 32
};

static uint32_t take_number(struct view *rest)
{
    return (uint32_t)view_take_number(rest, 4, true);
}

/* Each text is followed by a number, whose top byte serves as the text's null. */
struct picture cf_block_picture(const struct block *block)
{
    struct view rest = {block->data, block->length};
    struct picture picture = {.type = take_number(&rest)};
    picture.mime_type = (const char *)view_take(&rest, take_number(&rest)).data;
    picture.description = (const char *)view_take(&rest, take_number(&rest)).data;
    bool has_fields = rest.size >= 5 * sizeof(uint32_t);
    picture.width = take_number(&rest);
    picture.height = take_number(&rest);
    picture.depth = take_number(&rest);
    picture.colors = take_number(&rest);
    picture.size = take_number(&rest);
    picture.data = has_fields && picture.size <= rest.size ? rest.data : NULL;
    return picture;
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
            cf_block_picture(blocks->items[i]).type == type)
            return true;
    return false;
}

/* Null if the picture may join the blocks. */
static const char *picture_fault(const struct blocks *blocks, const struct picture *picture)
{
    enum {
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

static uint8_t *put_counted(uint8_t *to, struct view bytes)
{
    store_be32(to, (uint32_t)bytes.size);
    memcpy(to + 4, bytes.data, bytes.size);
    return to + 4 + bytes.size;
}

cuflac_status cf_blocks_add_picture(struct blocks *blocks, const struct picture *picture,
                                    struct error *error)
{
    struct picture complete = complete_picture(*picture);
    const char *fault = picture_fault(blocks, &complete);
    if (fault)
        return FAIL(error, CUFLAC_ERROR_ARGUMENT, "%s", fault);
    struct view mime_type = view_of_string(complete.mime_type);
    struct view description = view_of_string(complete.description);
    size_t length = FIXED_FIELDS_SIZE + mime_type.size + description.size + complete.size;
    struct block *block = cf_block_new(FLAC__METADATA_TYPE_PICTURE, length);
    TRY(cf_blocks_append(blocks, block, error));

    store_be32(block->data, complete.type);
    uint8_t *to = put_counted(put_counted(block->data + 4, mime_type), description);
    store_be32(to, complete.width);
    store_be32(to + 4, complete.height);
    store_be32(to + 8, complete.depth);
    store_be32(to + 12, complete.colors);
    put_counted(to + 16, (struct view){complete.data, complete.size});
    return CUFLAC_OK;
}
