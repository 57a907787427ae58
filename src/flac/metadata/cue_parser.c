/* Reads cue sheets as rippers, editors and web pages leave them. Unknown commands are ignored. */
#include "flac/metadata/cue_parser.h"

#include "base/array.h"
#include "base/digits.h"
#include "base/text.h"

#include <stdio.h>

enum {
    MAX_MINUTES = 1 << 24, /* keeps any time, at any rate, far within 64 bits */
    MAX_INDEX = 254,
    MAX_COMMANDS = 200000
};

#define MAX_SAMPLE (UINT64_C(1) << 60)

struct parser {
    struct cue *cue;
    struct error *error;
    size_t line;
    const char *rest; /* of the line, which is terminated */
    char word[32];    /* the last that was read */
};

#define REFUSE(parser, ...) CUE_REFUSE((parser)->line, (parser)->error, __VA_ARGS__)

/* ---- Words and values ---- */

/* Reads a word, without quotes and in upper case. At the end of the line it is empty. */
static const char *read_word(struct parser *parser)
{
    parser->rest += strspn(parser->rest, " \t\"");
    size_t length = strcspn(parser->rest, " \t\""), kept = 0;
    for (; kept < length && kept + 1 < sizeof parser->word; kept++)
        parser->word[kept] = upper_case(parser->rest[kept]);
    parser->word[kept] = '\0';
    parser->rest += length;
    return parser->word;
}

static bool read_count(struct parser *parser, uint64_t max, unsigned *number)
{
    const char *word = read_word(parser);
    uint64_t value = 0;
    bool is_number = read_integer(&word, max, &value) && !*word;
    *number = (unsigned)value;
    return is_number;
}

static char *trim_end(char *text)
{
    for (size_t length = strlen(text); length > 0 && strchr(" \t", text[length - 1]);)
        text[--length] = '\0';
    return text;
}

/*
 * Copies the rest of the line without its outermost quotes. Other quotes are part of the value, and
 * so is any text behind the closing quote. Null if memory runs out.
 */
static char *copy_value(const char *rest)
{
    rest += strspn(rest, " \t");
    bool is_quoted = *rest == '"';
    char *value = cf_text_copy(rest + is_quoted, strlen(rest + is_quoted));
    char *last = value && is_quoted ? strrchr(value, '"') : NULL;
    if (last)
        memmove(last, last + 1, strlen(last));
    return value ? trim_end(value) : NULL;
}

static bool read_time(const char *word, struct cue_index *index)
{
    uint64_t first, seconds, sectors = 0;
    if (!read_integer(&word, MAX_SAMPLE, &first))
        return false;
    if (!*word) {
        index->samples = first;
        return true;
    }
    if (first > MAX_MINUTES || *word++ != ':')
        return false;
    if (strchr(word, '.')) {
        bool is_valid = read_decimal(&word, &index->seconds) && !*word && index->seconds < 60;
        index->seconds += (double)first * 60;
        return is_valid;
    }
    if (!read_integer(&word, 59, &seconds) ||
        (*word && (*word++ != ':' || !read_integer(&word, SECTORS_PER_SECOND - 1, &sectors))))
        return false;
    index->sectors = (first * 60 + seconds) * SECTORS_PER_SECOND + sectors;
    return !*word;
}

/* ---- Commands ---- */

static struct cue_track *last_track(const struct parser *parser)
{
    const struct cue *cue = parser->cue;
    return cue->track_count > 0 ? &cue->tracks[cue->track_count - 1] : NULL;
}

static cuflac_status add_field(struct parser *parser, bool is_remark, const char *name,
                               size_t length)
{
    struct cue_fields *all =
        last_track(parser) ? &last_track(parser)->fields : &parser->cue->fields;
    struct cue_field field = {parser->line, is_remark, cf_text_copy(name, length),
                              copy_value(parser->rest)};
    if (field.name && field.value && APPEND(all->items, all->count, field))
        return CUFLAC_OK;
    free(field.name);
    free(field.value);
    return FAIL_MEMORY(parser->error);
}

static cuflac_status parse_field(struct parser *parser)
{
    return add_field(parser, false, parser->word, strlen(parser->word));
}

static cuflac_status parse_remark(struct parser *parser)
{
    const char *name = parser->rest + strspn(parser->rest, " \t\"");
    read_word(parser);
    return add_field(parser, true, name, (size_t)(parser->rest - name));
}

/* The file's type follows its name's closing quote. Without quotes, it is the last word. */
static cuflac_status parse_file(struct parser *parser)
{
    struct cue *cue = parser->cue;
    const char *name = parser->rest + strspn(parser->rest, " \t"), *end = name + strlen(name);
    const char *stops = *name == '"' ? "\"" : " \t", *stop = end;
    name += *name == '"';
    while (stop > name && !strchr(stops, stop[-1]))
        stop--;
    parser->rest = stop > name ? stop - 1 : end;

    struct cue_file file = {parser->line, cf_text_copy(name, (size_t)(parser->rest - name)), ""};
    snprintf(file.type, sizeof file.type, "%.15s", read_word(parser));
    if (!file.name)
        return FAIL_MEMORY(parser->error);
    trim_end(file.name);
    bool repeats = cue->file_count > 0 && !strcmp(cue->files[cue->file_count - 1].name, file.name);
    if (!repeats && cue->file_count <= MAX_CUE_TRACKS && APPEND(cue->files, cue->file_count, file))
        return CUFLAC_OK;
    free(file.name);
    if (cue->file_count > MAX_CUE_TRACKS)
        return REFUSE(parser, "over %d files", MAX_CUE_TRACKS);
    return repeats ? CUFLAC_OK : FAIL_MEMORY(parser->error);
}

static cuflac_status parse_track(struct parser *parser)
{
    struct cue *cue = parser->cue;
    struct cue_track track = {.line = parser->line};
    if (!read_count(parser, MAX_CUE_TRACKS, &track.number))
        return REFUSE(parser, "TRACK needs a number up to %d", MAX_CUE_TRACKS);
    if (!*read_word(parser))
        return REFUSE(parser, "TRACK needs a type, such as AUDIO, after its number");
    if (cue->track_count == MAX_CUE_TRACKS)
        return REFUSE(parser, "over %d tracks", MAX_CUE_TRACKS);
    snprintf(track.type, sizeof track.type, "%.15s", parser->word);
    return APPEND(cue->tracks, cue->track_count, track) ? CUFLAC_OK : FAIL_MEMORY(parser->error);
}

static cuflac_status parse_flags(struct parser *parser)
{
    while (last_track(parser) && *read_word(parser))
        last_track(parser)->has_pre_emphasis |= strcmp(parser->word, "PRE") == 0;
    return CUFLAC_OK;
}

static cuflac_status parse_index(struct parser *parser)
{
    struct cue_track *track = last_track(parser);
    size_t files = parser->cue->file_count;
    struct cue_index index = {.line = parser->line, .file = files > 0 ? files - 1 : 0};
    if (!track)
        return REFUSE(parser, "INDEX comes before any TRACK");
    if (!read_count(parser, MAX_INDEX, &index.number))
        return REFUSE(parser, "INDEX needs a number from 0 to %d", MAX_INDEX);
    if (!read_time(read_word(parser), &index))
        return REFUSE(parser, "INDEX needs a time as MM:SS:FF, with SS under 60 and FF under 75");
    return APPEND(track->indices, track->index_count, index) ? CUFLAC_OK
                                                             : FAIL_MEMORY(parser->error);
}

static const struct {
    const char *name;
    cuflac_status (*parse)(struct parser *parser);
} commands[] = {
    {"CATALOG", parse_field}, {"FILE", parse_file},        {"FLAGS", parse_flags},
    {"INDEX", parse_index},   {"ISRC", parse_field},       {"PERFORMER", parse_field},
    {"REM", parse_remark},    {"SONGWRITER", parse_field}, {"TITLE", parse_field},
    {"TRACK", parse_track},
};

/* ---- Lines ---- */

/* Spaces stand in for DOS's end-of-file mark, and for a web page's no-break spaces. */
static void blank_stray_characters(char *text)
{
    for (; *text; text++) {
        if (strncmp(text, "\xC2\xA0", 2) == 0)
            memset(text, ' ', 2);
        else if (*text == '\x1A')
            *text = ' ';
    }
}

static cuflac_status parse_lines(struct parser *parser, char *text)
{
    for (size_t count = 0, next_line = 1; *text;) {
        /* A line ends in CR, LF, or LF after the CRs that each conversion to DOS form has added. */
        char *line = text, *end = line + strcspn(line, "\r\n");
        size_t returns = strspn(end, "\r");
        bool has_feed = end[returns] == '\n';
        text = end + returns + has_feed;
        *end = '\0';
        parser->line = next_line;
        next_line += has_feed ? 1 : returns;

        parser->rest = trim_end(line);
        read_word(parser);
        size_t i = 0, known = sizeof commands / sizeof *commands;
        while (i < known && strcmp(parser->word, commands[i].name) != 0)
            i++;
        if (i < known && ++count > MAX_COMMANDS)
            return REFUSE(parser, "over %d commands", MAX_COMMANDS);
        if (i < known)
            TRY(commands[i].parse(parser));
    }
    return last_track(parser) ? CUFLAC_OK : REFUSE(parser, "the sheet ends without a TRACK");
}

cuflac_status cf_cue_parse(const char *text, struct cue *cue, struct error *error)
{
    *cue = (struct cue){0};
    char *copy = cf_text_copy(text, strlen(text));
    if (!copy)
        return FAIL_MEMORY(error);
    blank_stray_characters(copy);
    cuflac_status status = parse_lines(&(struct parser){cue, error, .line = 1}, copy);
    free(copy);
    return status;
}

static void clear_fields(struct cue_fields *fields)
{
    for (size_t i = 0; i < fields->count; i++) {
        free(fields->items[i].name);
        free(fields->items[i].value);
    }
    free(fields->items);
}

void cf_cue_clear(struct cue *cue)
{
    for (size_t i = 0; i < cue->track_count; i++) {
        clear_fields(&cue->tracks[i].fields);
        free(cue->tracks[i].indices);
    }
    for (size_t i = 0; i < cue->file_count; i++)
        free(cue->files[i].name);
    clear_fields(&cue->fields);
    free(cue->tracks);
    free(cue->files);
}
