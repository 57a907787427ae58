/* Holds tags until all are known, then settles which of the same name to keep. */
#include "formats/tags/tags.h"

#include "base/array.h"
#include "base/numbers.h"
#include "base/text.h"
#include "flac/metadata/image.h"
#include "formats/speakers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_NAME_SIZE = 1024,
    MAX_WARNINGS = 16,
    MAX_TEXT_SIZE = 8 << 20, /* leaves half of a comment block to the user's own tags */
    MAX_PICTURES = 256,
    MAX_PICTURE_SIZE = 32 << 20 /* in all */
};

struct field {
    enum tag_rank rank;
    char *name; /* one allocation, with the value */
    const char *value;
};

void cf_tags_clear(struct tags *tags)
{
    for (size_t i = 0; i < tags->count; i++)
        free(tags->fields[i].name);
    free(tags->fields);
    tags->fields = NULL;
    tags->count = tags->published = tags->text_size = 0;
}

void cf_tags_note_lost(struct tags *tags, const char *name)
{
    cf_text_list(tags->info->lost_chunks, sizeof tags->info->lost_chunks, name);
}

void cf_tags_note_broken(struct tags *tags, const char *name)
{
    cf_tags_note_lost(tags, name);
    /* A bad file could earn thousands of warnings. */
    if (tags->broken_count == MAX_WARNINGS || strcmp(tags->last_broken, name) == 0)
        return;
    tags->broken_count++;
    snprintf(tags->last_broken, sizeof tags->last_broken, "%s", name);
    cf_warn(tags->warner, "%s is damaged or too large, and is not fully carried over", name);
}

const char *cf_tags_usual_name(const struct tag_name *names, const char *own)
{
    while (names->own && !cf_text_equal_ignoring_case(names->own, own))
        names++;
    return names->usual;
}

const char *cf_tags_rename(const struct tag_name *names, const char *own)
{
    const char *usual = cf_tags_usual_name(names, own);
    return usual ? usual : own;
}

/*
 * A name holds only ASCII, so other bytes are spelt as in a URL, and names stay apart. False if the
 * result would be too long.
 */
static bool make_legal_name(char legal[MAX_NAME_SIZE], const char *name)
{
    char *to = legal;
    for (; *name && to + 3 < legal + MAX_NAME_SIZE; name++) {
        unsigned char letter = (unsigned char)upper_case(*name);
        if (letter >= 0x80)
            to += snprintf(to, 4, "%%%02X", letter);
        else
            *to++ = (char)(letter < ' ' || letter > '}' || letter == '=' ? '_' : letter);
    }
    *to = '\0';
    return !*name;
}

static cuflac_status add_field(struct tags *tags, enum tag_rank rank, const char *name,
                               const char *value, size_t length)
{
    /* Only the format says which speakers the channels feed. */
    if (!*name || length == 0 || cf_text_equal_ignoring_case(name, CHANNEL_MASK_TAG))
        return CUFLAC_OK;
    char legal[MAX_NAME_SIZE] = "";
    bool fits = tags->count < MAX_FIELDS && make_legal_name(legal, name);
    size_t name_size = strlen(legal) + 1, value_size = length + 1;
    if (!fits || name_size + value_size > MAX_TEXT_SIZE - tags->text_size) {
        cf_tags_note_broken(tags, "the text of the tags");
        return CUFLAC_OK;
    }

    char *text = calloc(1, name_size + value_size);
    if (!text || !APPEND(tags->fields, tags->count, (struct field){rank, text, text + name_size})) {
        free(text);
        return FAIL_MEMORY(tags->error);
    }
    memcpy(text, legal, name_size);
    memcpy(text + name_size, value, length);
    tags->text_size += name_size + value_size;
    return CUFLAC_OK;
}

cuflac_status cf_tags_add(struct tags *tags, enum tag_rank rank, const char *name,
                          const char *value)
{
    /* Other formats write "3/12" where Vorbis comments have two fields. */
    static const struct tag_name totals[] = {
        {"TRACKNUMBER", "TRACKTOTAL"}, {"DISCNUMBER", "DISCTOTAL"}, {0}};
    const char *total = cf_tags_usual_name(totals, name);
    size_t digits = strspn(value, "0123456789");
    if (!total || value[digits] != '/')
        return add_field(tags, rank, name, value, strlen(value));
    TRY(add_field(tags, rank, name, value, digits));
    return add_field(tags, rank, total, value + digits + 1, strlen(value + digits + 1));
}

cuflac_status cf_tags_convert(struct tags *tags, struct view bytes, const char *declared,
                              char **string)
{
    /* Beyond this the field is refused anyway, and converting it would multiply its size. */
    bytes.size = (size_t)min_u64(bytes.size, 2 * MAX_TEXT_SIZE);
    struct text text;
    TRY(cf_text_convert(bytes, declared ? declared : tags->charset, &text, tags->error));
    if (text.valid_length < strlen(text.string))
        cf_tags_note_broken(tags, "text that is not valid in its encoding");
    tags->info->guessed_text |= text.is_guess;
    *string = text.string;
    return CUFLAC_OK;
}

cuflac_status cf_tags_add_coded(struct tags *tags, enum tag_rank rank, const char *name,
                                struct view bytes, const char *declared)
{
    char *value;
    TRY(cf_tags_convert(tags, bytes, declared, &value));
    cuflac_status status = cf_tags_add(tags, rank, name, value);
    free(value);
    return status;
}

cuflac_status cf_tags_add_text(struct tags *tags, enum tag_rank rank, const char *name,
                               struct view text)
{
    if (view_matches(text, "\xFF\xFE") || view_matches(text, "\xFE\xFF"))
        text.size -= text.size % 2;
    else
        text = view_to_null(text);
    return cf_tags_add_coded(tags, rank, name, text, NULL);
}

/* The image knows best: tags say "image/jpg", "PNG" or nothing. */
static const char *choose_mime_type(struct view image, const char *stated)
{
    const char *known = cf_image_inspect(image.data, image.size).mime_type;
    return known ? known : *stated ? stated : view_matches(image, "BM") ? "image/bmp" : "image/";
}

cuflac_status cf_tags_add_picture(struct tags *tags, uint32_t type, const char *mime_type,
                                  const char *description, struct view image)
{
    struct picture picture = {
        .type = type,
        .mime_type = choose_mime_type(image, mime_type),
        .description = cf_text_is_utf8(description, strlen(description)) ? description : "",
        .data = image.data,
        .size = image.size};
    cuflac_status status = CUFLAC_ERROR_ARGUMENT;
    size_t size = image.size + strlen(picture.description);
    if (tags->picture_count < MAX_PICTURES && size <= MAX_PICTURE_SIZE - tags->picture_size)
        status = cf_blocks_add_picture(tags->blocks, &picture, tags->error);
    if (status == CUFLAC_OK) {
        tags->picture_count++;
        tags->picture_size += size;
    } else if (status != CUFLAC_ERROR_MEMORY) {
        cf_tags_note_broken(tags, "a picture");
        status = CUFLAC_OK;
    }
    return status;
}

static cuflac_status add_comments(struct tags *tags, const FLAC__StreamMetadata_VorbisComment *all)
{
    for (uint32_t i = 0; i < all->num_comments; i++) {
        char *name = (char *)all->comments[i].entry, *equals = name ? strchr(name, '=') : NULL;
        if (!equals)
            continue;
        *equals = '\0';
        struct view value = {(const uint8_t *)equals + 1, strlen(equals + 1)};
        TRY(cf_tags_add_coded(tags, RANK_RECORDER, name, value, "UTF-8"));
    }
    return CUFLAC_OK;
}

/* A muxer may have copied a picture, and changed what describes it. */
static bool has_image(const struct blocks *blocks, const FLAC__StreamMetadata_Picture *wanted)
{
    for (size_t i = 0; i < blocks->count; i++) {
        const FLAC__StreamMetadata_Picture *picture = &blocks->items[i]->data.picture;
        if (blocks->items[i]->type == FLAC__METADATA_TYPE_PICTURE &&
            picture->data_length == wanted->data_length && wanted->data_length > 0 &&
            memcmp(picture->data, wanted->data, wanted->data_length) == 0)
            return true;
    }
    return false;
}

cuflac_status cf_tags_take_blocks(struct tags *tags, struct blocks *blocks)
{
    for (size_t i = 0; i < blocks->count; i++) {
        const FLAC__StreamMetadata *block = blocks->items[i];
        if (block->type == FLAC__METADATA_TYPE_VORBIS_COMMENT)
            TRY(add_comments(tags, &block->data.vorbis_comment));
        else if (block->type == FLAC__METADATA_TYPE_PICTURE
                     ? !has_image(tags->blocks, &block->data.picture)
                     : block->type != FLAC__METADATA_TYPE_PADDING)
            TRY(cf_blocks_append(tags->blocks, cf_block_clone(block), tags->error));
    }
    cf_blocks_clear(blocks);
    return CUFLAC_OK;
}

/* Whether a better kind of tag has this name, or the field is a repeat. */
static bool is_superseded(struct tags *tags, size_t index)
{
    const struct field *field = &tags->fields[index];
    size_t length = strlen(field->value);
    bool is_beaten = false;
    for (size_t i = 0; i < tags->count; i++) {
        const struct field *other = &tags->fields[i];
        if (strcmp(other->name, field->name) != 0)
            continue;
        /* What is published cannot be taken back, so it beats whatever comes later. */
        bool wins =
            other->rank < field->rank || (i < tags->published && other->rank != field->rank);
        if (wins ? strncmp(other->value, field->value, length) == 0
                 : i < index && other->rank == field->rank && !strcmp(other->value, field->value))
            return true;
        is_beaten |= wins;
    }
    /* It says more than the start of the winner, which is all that a short field has room for. */
    if (is_beaten) {
        char name[48];
        snprintf(name, sizeof name, "another %.32s", field->name);
        cf_tags_note_lost(tags, name);
    }
    return is_beaten;
}

cuflac_status cf_tags_publish(struct tags *tags)
{
    for (size_t i = tags->published; i < tags->count; i++) {
        const struct field *field = &tags->fields[i];
        if (!is_superseded(tags, i))
            TRY(cf_blocks_add_tag(tags->blocks, field->name, field->value, tags->error));
    }
    tags->published = tags->count;
    return CUFLAC_OK;
}
