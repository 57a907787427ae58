/* Holds tags until all are known, then settles which of the same name to keep. */
#include "formats/tags/tags.h"

#include "base/array.h"
#include "base/numbers.h"
#include "base/text.h"
#include "formats/speakers.h"
#include "formats/tags/names.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    MAX_NAME_SIZE = 1024,
    MAX_TEXT_SIZE = 8 << 20 /* leaves half of a comment block to the user's own tags */
};

static const struct {
    const char *scheme; /* in the table of names */
    bool is_latin1;     /* by the format's specification, for text that declares nothing else */
} kinds[TAGS_SPARE + 1] = {
    [TAGS_MP4] = {"mp4", false},  [TAGS_ASF] = {"asf", false},  [TAGS_MATROSKA] = {"mkv", false},
    [TAGS_ID3V2] = {"id3", true}, [TAGS_RIFF] = {"riff", true}, [TAGS_CAF] = {"caf", false},
    [TAGS_BEXT] = {NULL, true},   [TAGS_ID3V1] = {NULL, true},
};

struct field {
    enum tag_kind kind;
    char *name; /* one allocation, with the value */
    const char *value;
};

void cf_tags_clear(struct tags *tags)
{
    for (size_t i = 0; i < tags->count; i++)
        free(tags->fields[i].name);
    free(tags->fields);
    cf_tags_clear_chapters(tags);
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
}

/* Notes a loss, and says whether to warn of it. A bad file could earn thousands of warnings. */
static bool deserves_warning(struct tags *tags, const char *name)
{
    cf_tags_note_quietly(tags, name);
    return cf_text_list(tags->warned, sizeof tags->warned, name);
}

void cf_tags_note_broken(struct tags *tags, const char *name)
{
    if (deserves_warning(tags, name))
        cf_warn(&tags->options->warner, "%s is damaged or too large, and is not fully carried over",
                name);
}

/* Whether the user would miss what is left out. */
static bool reports_losses(const struct tags *tags)
{
    return tags->wanted && !tags->options->wants_only_audio && tags->options->warner.callback;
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

static void note_latin1(struct tags *tags)
{
    atomic_bool *warned = tags->options->warned_of_latin1;
    if (!tags->info->has_latin1_tags && reports_losses(tags) &&
        !(warned && atomic_exchange(warned, true)))
        cf_warn_because(&tags->options->warner, CUFLAC_CAUSE_CHARSET,
                        "tags that are not Unicode are read as Latin-1 (Windows-1252)%s",
                        warned ? ", here and in any other file" : "");
    tags->info->has_latin1_tags = true;
}

cuflac_status cf_tags_convert(struct tags *tags, enum tag_kind kind, const char *name,
                              struct view bytes, const char *declared, char **string)
{
    static const char latin1[] = "WINDOWS-1252";
    const char *named = tags->options->charset;
    const char *otherwise = named ? named : kinds[kind].is_latin1 ? latin1 : "UTF-8";

    /* Beyond this the field is refused anyway, and converting it would multiply its size. */
    bytes.size = (size_t)min_u64(bytes.size, 2 * MAX_TEXT_SIZE);
    struct text text;
    TRY(cf_text_convert(bytes, declared, otherwise, &text, tags->error));
    *string = text.string;
    if (text.is_whole) {
        if (text.charset == latin1)
            note_latin1(tags);
        return CUFLAC_OK;
    }
    if (!text.is_cut) /* as a field of a fixed size is, by its writer */
        **string = '\0';
    if (deserves_warning(tags, name) && reports_losses(tags))
        cf_warn_because(&tags->options->warner,
                        text.is_undeclared ? CUFLAC_CAUSE_CHARSET : CUFLAC_CAUSE_OTHER,
                        "the text of %.100s is not valid %s, so %s is left out", name, text.charset,
                        text.is_cut ? "its end" : "it");
    return CUFLAC_OK;
}

/* ---- Fields ---- */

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

static cuflac_status add_field(struct tags *tags, enum tag_kind kind, const char *name,
                               const char *value, size_t length)
{
    /* Only the format says which speakers the channels feed. */
    if (!*name || length == 0 || cf_text_equal_ignoring_case(name, CHANNEL_MASK_TAG))
        return CUFLAC_OK;
    size_t name_size = strlen(name) + 1, value_size = length + 1;
    if (name_size + value_size > MAX_TEXT_SIZE - tags->text_size) {
        cf_tags_note_broken(tags, "the text of the tags");
        return CUFLAC_OK;
    }
    char *text = calloc(1, name_size + value_size);
    if (!text || !APPEND(tags->fields, tags->count, (struct field){kind, text, text + name_size})) {
        free(text);
        return FAIL_MEMORY(tags->error);
    }
    memcpy(text, name, name_size);
    memcpy(text + name_size, value, length);
    tags->text_size += name_size + value_size;
    return CUFLAC_OK;
}

cuflac_status cf_tags_add(struct tags *tags, enum tag_kind kind, const char *name,
                          const char *value)
{
    char legal[MAX_NAME_SIZE];
    if (!*value)
        return CUFLAC_OK;
    if (++tags->offered > MAX_FIELDS || !make_legal_name(legal, name)) {
        cf_tags_note_broken(tags, "the text of the tags");
        return CUFLAC_OK;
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
    if (!total || value[digits] != '/')
        return add_field(tags, kind, name, value, strlen(value));
    TRY(add_field(tags, kind, name, value, digits));
    return add_field(tags, kind, total, value + digits + 1, strlen(value + digits + 1));
}

cuflac_status cf_tags_print(struct tags *tags, enum tag_kind kind, const char *name,
                            const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *value = malloc(size);
    if (!value)
        return FAIL_MEMORY(tags->error);
    va_start(arguments, format);
    vsnprintf(value, size, format, arguments);
    va_end(arguments);
    cuflac_status status = cf_tags_add(tags, kind, name, value);
    free(value);
    return status;
}

static cuflac_status add_coded(struct tags *tags, enum tag_kind kind, const char *name,
                               struct view bytes, const char *declared)
{
    char *value;
    TRY(cf_tags_convert(tags, kind, name, bytes, declared, &value));
    cuflac_status status = cf_tags_add(tags, kind, name, value);
    free(value);
    return status;
}

cuflac_status cf_tags_add_list(struct tags *tags, enum tag_kind kind, const char *name,
                               struct view bytes, const char *declared)
{
    while (bytes.size > 0 && tags->offered <= MAX_FIELDS) {
        struct view value = view_take_string(&bytes, cf_text_unit(declared));
        if (value.size > 0)
            TRY(add_coded(tags, kind, name, value, declared));
    }
    return CUFLAC_OK;
}

cuflac_status cf_tags_add_text(struct tags *tags, enum tag_kind kind, const char *name,
                               struct view text)
{
    bool is_wide = view_matches(text, "\xFF\xFE") || view_matches(text, "\xFE\xFF");
    return add_coded(tags, kind, name, view_take_string(&text, is_wide ? 2 : 1), NULL);
}

/* ---- Publishing ---- */

/* A short field has room only for the start of the other. "05" says no more than "5". */
static bool says_as_much(const char *winner, const char *value)
{
    winner += strspn(winner, "0");
    value += strspn(value, "0");
    return strncmp(winner, value, strlen(value)) == 0;
}

/* Whether a better kind of tag has this name, or the field is a repeat. */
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
    if (is_beaten && field->kind != TAGS_SPARE) {
        char name[MAX_NAME_SIZE + sizeof "another "];
        snprintf(name, sizeof name, "another %s", field->name);
        cf_tags_note_lost(tags, name);
    }
    return is_beaten;
}

cuflac_status cf_tags_publish(struct tags *tags)
{
    TRY(cf_tags_publish_chapters(tags));
    for (size_t i = tags->published; i < tags->count; i++) {
        const struct field *field = &tags->fields[i];
        if (!is_superseded(tags, i))
            TRY(cf_blocks_add_tag(tags->blocks, field->name, field->value, tags->error));
    }
    tags->published = tags->count;
    return CUFLAC_OK;
}
