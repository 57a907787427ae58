/* Holds fields until all are known, and then chooses among those that have the same name. */
#include "formats/tags/tags.h"

#include "base/array.h"
#include "base/text.h"
#include "flac/metadata/image.h"
#include "formats/speakers.h"
#include "formats/tags/names.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

/* doc/tags.md states these. */
enum {
    MAX_NAME_SIZE = 1024,
    MAX_TEXT_SIZE = 8 << 20, /* leaves half of a comment block to the user's own tags */
    MAX_PICTURES = 256,
    MAX_PICTURE_SIZE = 32 << 20 /* in all */
};

/* A file can point to the same bytes many times, so the work of converting has a limit too. */
enum {
    MAX_CONVERTED_SIZE = 3 * MAX_TEXT_SIZE,
    COST_OF_A_STRING = 64 /* in bytes, besides its text */
};

static const char all_text[] = "the text of the tags";

static const struct {
    const char *scheme; /* in the table of names */
    bool is_latin1;     /* by the format's specification, for text that declares nothing else */
} kinds[TAGS_FALLBACK + 1] = {
    [TAGS_MP4] = {"mp4", false},  [TAGS_MP4_USER_DATA] = {"mp4", false},
    [TAGS_ASF] = {"asf", false},  [TAGS_MATROSKA] = {"mkv", false},
    [TAGS_ID3V2] = {"id3", true}, [TAGS_RIFF] = {"riff", true},
    [TAGS_CAF] = {"caf", false},  [TAGS_BEXT] = {NULL, true},
    [TAGS_ID3V1] = {NULL, true},
};

struct field {
    enum tag_kind kind;
    const char *name, *value;
};

void cf_tags_clear(struct tags *tags)
{
    for (size_t i = 0; i < tags->string_count; i++)
        free(tags->strings[i]);
    free(tags->strings);
    free(tags->fields);
    free(tags->chapters);
}

/* ---- Losses ---- */

void cf_tags_note_quietly(struct tags *tags, const char *name)
{
    cf_text_list(tags->info->losses, sizeof tags->info->losses, name);
}

void cf_tags_note_lost(struct tags *tags, const char *name)
{
    cf_tags_note_quietly(tags, name);
    cf_text_list(tags->unreported, sizeof tags->unreported, name);
}

void cf_tags_forget_losses(struct tags *tags)
{
    *tags->info->losses = *tags->unreported = '\0';
    tags->info->lost_tags = tags->info->lost_pictures = false;
}

/* Notes a loss, and says whether to warn of it. A bad file could earn thousands of warnings. */
static bool deserves_warning(struct tags *tags, const char *name)
{
    cf_tags_note_quietly(tags, name);
    return cf_text_list(tags->warned, sizeof tags->warned, name);
}

void cf_tags_note_broken(struct tags *tags, const char *name)
{
    if (deserves_warning(tags, name) && !tags->options->no_tags)
        cf_warn(&tags->options->warner, "%s is damaged or too large, and is not fully carried over",
                name);
}

/* Whether the user would miss what is left out. */
static bool reports_losses(const struct tags *tags)
{
    const struct input_options *options = tags->options;
    return !options->no_tags && !options->wants_only_audio && options->warner.callback;
}

void cf_tags_warn_of_losses(struct tags *tags)
{
    cuflac_cause cause =
        tags->info->can_keep_foreign ? CUFLAC_CAUSE_CHUNKS_LOST : CUFLAC_CAUSE_OTHER;
    if (*tags->unreported && reports_losses(tags))
        cf_warn_because(&tags->options->warner, cause, "these are left out: %s", tags->unreported);
    *tags->unreported = '\0';
}

/* ---- Text ---- */

/* Frees the string along with the tags. Null stands for a failed allocation, and becomes empty. */
static const char *own_string(struct tags *tags, char *string)
{
    if (string && APPEND(tags->strings, tags->string_count, string))
        return string;
    free(string);
    (void)FAIL_MEMORY(&tags->error);
    return "";
}

static void note_latin1(struct tags *tags)
{
    atomic_bool *warned = tags->options->warned_of_latin1;
    if (!tags->info->has_latin1_tags && reports_losses(tags) &&
        !(warned && atomic_exchange(warned, true)))
        cf_warn_because(&tags->options->warner, CUFLAC_CAUSE_CHARSET,
                        "tags that are not Unicode are read as Latin-1 (Windows-1252)%s",
                        warned ? ", here and in any other file" : "");
    tags->info->has_latin1_tags = !tags->options->no_tags;
}

const char *cf_tags_convert(struct tags *tags, enum tag_kind kind, const char *name,
                            struct view bytes, const char *declared)
{
    static const char latin1[] = "WINDOWS-1252";
    if (bytes.size == 0)
        return "";
    size_t cost = bytes.size + COST_OF_A_STRING;
    if (cost > MAX_CONVERTED_SIZE - tags->converted_size || tags->offered > MAX_FIELDS) {
        cf_tags_note_broken(tags, all_text);
        return "";
    }
    tags->converted_size += cost;

    const char *named = tags->options->charset;
    const char *otherwise = named ? named : kinds[kind].is_latin1 ? latin1 : "UTF-8";
    struct text text;
    if (cf_text_convert(bytes, declared, otherwise, &text, &tags->error) != CUFLAC_OK)
        return "";
    const char *string = own_string(tags, text.string);
    if (text.is_whole && text.charset == latin1)
        note_latin1(tags);
    if (!text.is_whole && deserves_warning(tags, name) && reports_losses(tags))
        cf_warn_because(&tags->options->warner,
                        text.is_undeclared ? CUFLAC_CAUSE_CHARSET : CUFLAC_CAUSE_OTHER,
                        "the text of %.100s is not valid %s, so %s is left out", name, text.charset,
                        text.is_cut ? "its end" : "it");
    /* Writers cut text within a character to fit it into a field of a fixed size. */
    return text.is_whole || text.is_cut ? string : "";
}

/* ---- Fields ---- */

/*
 * A name holds only ASCII. Other bytes are spelt as in a URL, so that different names stay
 * different. False if the result would be too long.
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

static void add_field(struct tags *tags, enum tag_kind kind, const char *name, const char *value,
                      size_t length)
{
    /* Only the audio's format says which speakers the channels feed. */
    if (!*name || length == 0 || cf_text_equal_ignoring_case(name, CHANNEL_MASK_TAG))
        return;
    size_t size = strlen(name) + length;
    if (size > MAX_TEXT_SIZE - tags->text_size) {
        cf_tags_note_broken(tags, all_text);
        return;
    }
    tags->text_size += size;
    struct field field = {kind, own_string(tags, cf_text_copy(name, strlen(name))),
                          own_string(tags, cf_text_copy(value, length))};
    if (!APPEND(tags->fields, tags->count, field))
        (void)FAIL_MEMORY(&tags->error);
}

void cf_tags_add(struct tags *tags, enum tag_kind kind, const char *name, const char *value)
{
    char legal[MAX_NAME_SIZE];
    if (!*value)
        return;
    if (++tags->offered > MAX_FIELDS || !make_legal_name(legal, name)) {
        cf_tags_note_broken(tags, all_text);
        return;
    }
    if (!*legal)
        cf_tags_note_lost(tags, "a tag with no name");
    name = kind == TAGS_INNER_FLAC ? legal : cf_tag_name(kinds[kind].scheme, legal);

    /* Other formats write "3/12" where Vorbis comments have two fields. */
    const char *total = strcmp(name, "TRACKNUMBER") == 0  ? "TRACKTOTAL"
                        : strcmp(name, "DISCNUMBER") == 0 ? "DISCTOTAL"
                        : strcmp(name, "MOVEMENT") == 0   ? "MOVEMENTTOTAL"
                                                          : NULL;
    size_t digits = strspn(value, "0123456789");
    bool has_total = total && value[digits] == '/';
    add_field(tags, kind, name, value, has_total ? digits : strlen(value));
    if (has_total)
        add_field(tags, kind, total, value + digits + 1, strlen(value + digits + 1));
}

void cf_tags_print(struct tags *tags, enum tag_kind kind, const char *name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *value = malloc(size);
    if (!value) {
        (void)FAIL_MEMORY(&tags->error);
        return;
    }
    va_start(arguments, format);
    vsnprintf(value, size, format, arguments);
    va_end(arguments);
    cf_tags_add(tags, kind, name, value);
    free(value);
}

void cf_tags_add_rating(struct tags *tags, enum tag_kind kind, const char *name, uint32_t rating,
                        uint32_t best)
{
    uint64_t thousandths = (1000 * (uint64_t)rating + best / 2) / best;
    cf_tags_print(tags, kind, name, "%" PRIu64 ".%03" PRIu64, thousandths / 1000,
                  thousandths % 1000);
}

void cf_tags_add_list(struct tags *tags, enum tag_kind kind, const char *name, struct view bytes,
                      const char *declared)
{
    while (bytes.size > 0) {
        struct view value = view_take_string(&bytes, cf_text_unit(declared));
        cf_tags_add(tags, kind, name, cf_tags_convert(tags, kind, name, value, declared));
    }
}

void cf_tags_add_text(struct tags *tags, enum tag_kind kind, const char *name, struct view text)
{
    bool is_wide = view_matches(text, "\xFF\xFE") || view_matches(text, "\xFE\xFF");
    text = view_take_string(&text, is_wide ? 2 : 1);
    cf_tags_add(tags, kind, name, cf_tags_convert(tags, kind, name, text, NULL));
}

void cf_tags_add_pair(struct tags *tags, enum tag_kind kind, struct view pair)
{
    const uint8_t *equals = view_find(pair, "=", 1);
    struct view name = view_take(&pair, equals ? (size_t)(equals - pair.data) : 0);
    cf_tags_add_list(tags, kind, cf_tags_convert(tags, kind, "a tag's name", name, "UTF-8"),
                     view_after(pair, equals != NULL), "UTF-8");
}

/* ---- Pictures and FLAC's blocks ---- */

/* Trusts the image itself first, since tags say "image/jpg", "PNG" or nothing. */
static const char *choose_mime_type(struct view image, const char *stated)
{
    const char *known = cf_image_inspect(image.data, image.size).mime_type;
    return known ? known : *stated ? stated : view_matches(image, "BM") ? "image/bmp" : "image/";
}

void cf_tags_add_picture(struct tags *tags, uint32_t type, const char *mime_type,
                         const char *description, struct view image)
{
    if (tags->options->no_tags) {
        tags->info->lost_pictures = true;
        return;
    }
    struct picture picture = {.type = type,
                              .mime_type = choose_mime_type(image, mime_type),
                              .description = description,
                              .data = image.data,
                              .size = image.size};
    size_t size = image.size + strlen(description);
    struct error error;
    cuflac_status status = CUFLAC_ERROR_ARGUMENT;
    if (tags->picture_count < MAX_PICTURES && size <= MAX_PICTURE_SIZE - tags->picture_size)
        status = cf_blocks_add_picture(tags->blocks, &picture, &error);
    if (status == CUFLAC_OK) {
        tags->picture_count++;
        tags->picture_size += size;
    } else if (status == CUFLAC_ERROR_MEMORY) {
        tags->error = error;
    } else {
        cf_tags_note_broken(tags, "a picture");
    }
}

/* A tagger or a muxer may have copied a picture, and changed its type or description. */
static bool has_same_image(const struct blocks *blocks, const struct block *block)
{
    for (size_t i = 0; block->type == FLAC__METADATA_TYPE_PICTURE && i < blocks->count; i++) {
        if (blocks->items[i]->type != block->type)
            continue;
        struct picture wanted = cf_block_picture(block), known = cf_block_picture(blocks->items[i]);
        if (known.size > 0 && known.size == wanted.size &&
            memcmp(known.data, wanted.data, wanted.size) == 0)
            return true;
    }
    return false;
}

void cf_tags_take_blocks(struct tags *tags, struct blocks *blocks)
{
    for (uint32_t i = 0; i < cf_blocks_tag_count(blocks); i++)
        cf_tags_add_pair(tags, TAGS_INNER_FLAC, view_of_string(cf_blocks_tag_at(blocks, i)));
    const size_t earlier = tags->blocks->count;
    for (size_t i = 0; i < blocks->count; i++) {
        const struct block *block = blocks->items[i];
        struct blocks others = {.items = tags->blocks->items, .count = earlier};
        if (block != blocks->tag_block && block->type != FLAC__METADATA_TYPE_PADDING &&
            !has_same_image(&others, block))
            cf_blocks_append(tags->blocks, cf_block_share(block), &tags->error);
    }
    cf_blocks_clear(blocks);
}

/* ---- Publishing ---- */

/* A short field may hold only the start of the winner's text, and "05" says no more than "5". */
static bool says_as_much(const char *winner, const char *value)
{
    winner += strspn(winner, "0");
    value += strspn(value, "0");
    return strncmp(winner, value, strlen(value)) == 0;
}

/* Whether the field is a repeat, or a better kind of tag has its name. Notes any loss. */
static bool is_superseded(struct tags *tags, size_t index)
{
    const struct field *field = &tags->fields[index];
    bool is_beaten = false;
    for (uint32_t i = 0; i < tags->own_count; i++) {
        const char *own = cf_blocks_tag_at(&tags->info->blocks, i);
        const char *value = cf_tag_has_name(own, field->name) ? strchr(own, '=') : NULL;
        if (value && says_as_much(value + 1, field->value))
            return true;
        is_beaten |= value && value[1];
    }
    for (size_t i = 0; i < tags->count; i++) {
        const struct field *other = &tags->fields[i];
        if (strcmp(other->name, field->name) != 0)
            continue;
        /* What is published cannot be taken back, so it beats whatever comes later. */
        bool wins =
            other->kind < field->kind || (i < tags->published && other->kind != field->kind);
        if (wins ? says_as_much(other->value, field->value)
                 : i < index && other->kind == field->kind && !strcmp(other->value, field->value))
            return true;
        is_beaten |= wins;
    }
    if (is_beaten && field->kind != TAGS_FALLBACK) {
        char name[MAX_NAME_SIZE + sizeof "another "];
        snprintf(name, sizeof name, "another %s", field->name);
        cf_tags_note_lost(tags, name);
    }
    return is_beaten;
}

cuflac_status cf_tags_publish(struct tags *tags, struct error *error)
{
    cf_tags_finish_chapters(tags);
    if (tags->error.status != CUFLAC_OK) {
        *error = tags->error;
        return error->status;
    }
    for (size_t i = tags->published; i < tags->count; i++) {
        const struct field *field = &tags->fields[i];
        if (tags->options->no_tags)
            tags->info->lost_tags = true;
        else if (tags->own_count > MAX_FIELDS)
            cf_tags_note_broken(tags, "the tag around the FLAC stream");
        else if (!is_superseded(tags, i))
            TRY(cf_blocks_add_tag(tags->blocks, field->name, field->value, error));
    }
    tags->published = tags->count;
    return CUFLAC_OK;
}
