/* Holds tags until all are known, then settles which of the same name to keep. */
#include "formats/tags/tags.h"

#include "base/bytes.h"
#include "formats/chunked/speakers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    MAX_FIELDS = 4096,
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
    static const char separator[] = ", ", more[] = "...";
    char *list = tags->info->lost_chunks;
    size_t used = strlen(list), room = sizeof tags->info->lost_chunks - used;
    if (strstr(list, name) || strstr(list, more))
        return;
    bool fits = strlen(name) + 2 * strlen(separator) + sizeof more <= room;
    snprintf(list + used, room, "%s%s", used > 0 ? separator : "", fits ? name : more);
}

void cf_tags_note_broken(struct tags *tags, const char *name)
{
    /* A hostile file could earn thousands of warnings, but it cannot lengthen the list for long. */
    size_t before = strlen(tags->info->lost_chunks);
    cf_tags_note_lost(tags, name);
    if (strlen(tags->info->lost_chunks) > before)
        cf_warn(tags->warner, "%s is damaged or too large, and is not fully carried over", name);
}

const char *cf_tags_usual_name(const struct tag_name *names, const char *own)
{
    while (names->own && strcasecmp(names->own, own) != 0)
        names++;
    return names->usual;
}

static void copy_legal_name(char *to, const char *name)
{
    for (; *name; name++) {
        unsigned char letter = (unsigned char)*name;
        if (letter >= 'a' && letter <= 'z')
            letter -= 'a' - 'A';
        *to++ = (char)(letter < ' ' || letter > '}' || letter == '=' ? '_' : letter);
    }
    *to = '\0';
}

static cuflac_status add_field(struct tags *tags, enum tag_rank rank, const char *name,
                               const char *value, size_t length)
{
    size_t name_size = strlen(name) + 1, value_size = length + 1;
    /* Only the format says which speakers the channels feed. */
    if (name_size == 1 || value_size == 1 || strcasecmp(name, CHANNEL_MASK_TAG) == 0)
        return CUFLAC_OK;
    if (tags->count == MAX_FIELDS || name_size + value_size > MAX_TEXT_SIZE - tags->text_size) {
        cf_tags_note_broken(tags, "the text of the tags");
        return CUFLAC_OK;
    }

    struct field *fields = realloc(tags->fields, (tags->count + 1) * sizeof *fields);
    if (!fields)
        return FAIL_MEMORY(tags->error);
    tags->fields = fields;
    char *text = calloc(1, name_size + value_size);
    if (!text)
        return FAIL_MEMORY(tags->error);
    copy_legal_name(text, name);
    memcpy(text + name_size, value, length);
    fields[tags->count++] = (struct field){rank, text, text + name_size};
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

static bool has_utf16_mark(struct view text)
{
    return text.size >= 2 && (load_be16(text.data) == 0xFEFF || load_be16(text.data) == 0xFFFE);
}

cuflac_status cf_tags_add_text(struct tags *tags, enum tag_rank rank, const char *name,
                               struct view text)
{
    /* Beyond this the field is refused anyway, and converting it would triple its size. */
    text.size = (size_t)min_u64(text.size, 2 * MAX_TEXT_SIZE);
    enum text_encoding encoding = has_utf16_mark(text) ? TEXT_UTF16LE : TEXT_UTF8_OR_LATIN1;
    if (encoding == TEXT_UTF16LE)
        text.size -= text.size % 2;
    else
        text.size = strnlen((const char *)text.data, text.size);

    char *value;
    TRY(cf_text_to_utf8(text.data, text.size, encoding, &value, NULL, tags->error));
    cuflac_status status = cf_tags_add(tags, rank, name, value);
    free(value);
    return status;
}

cuflac_status cf_tags_add_picture(struct tags *tags, const struct picture *picture)
{
    cuflac_status status = CUFLAC_ERROR_ARGUMENT;
    size_t size = picture->size + strlen(picture->description);
    if (tags->picture_count < MAX_PICTURES && size <= MAX_PICTURE_SIZE - tags->picture_size)
        status = cf_blocks_add_picture(tags->blocks, picture, tags->error);
    if (status == CUFLAC_OK) {
        tags->picture_count++;
        tags->picture_size += size;
    } else if (status != CUFLAC_ERROR_MEMORY) {
        cf_tags_note_broken(tags, "a picture");
        status = CUFLAC_OK;
    }
    return status;
}

/* Whether a better kind of tag has this name, or the field is a repeat. */
static bool is_superseded(const struct tags *tags, size_t index)
{
    const struct field *field = &tags->fields[index];
    for (size_t i = 0; i < tags->count; i++) {
        const struct field *other = &tags->fields[i];
        if (strcmp(other->name, field->name) != 0)
            continue;
        /* What is published cannot be taken back, so it beats whatever comes later. */
        if (other->rank < field->rank || (i < tags->published && other->rank != field->rank))
            return true;
        if (i < index && other->rank == field->rank && strcmp(other->value, field->value) == 0)
            return true;
    }
    return false;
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
