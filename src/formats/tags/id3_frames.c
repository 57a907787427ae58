/* The content of ID3v2 frames, and the names that taggers give them in FLAC files. */
#include "formats/tags/id3_frames.h"

#include "formats/tags/id3.h"
#include "formats/tags/names.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LANGUAGE_SIZE = 3
};

/* clang-format off */
static const struct tag_name from_version_2_2[] = {
    {"COM", "COMM"}, {"IPL", "IPLS"}, {"PIC", "APIC"}, {"TAL", "TALB"}, {"TBP", "TBPM"},
    {"TCM", "TCOM"},
    {"TCO", "TCON"}, {"TCP", "TCMP"}, {"TCR", "TCOP"}, {"TDA", "TDAT"}, {"TEN", "TENC"},
    {"TKE", "TKEY"}, {"TLA", "TLAN"}, {"TLE", "TLEN"}, {"TMT", "TMED"}, {"TOA", "TOPE"},
    {"TOR", "TORY"}, {"TOT", "TOAL"}, {"TP1", "TPE1"}, {"TP2", "TPE2"}, {"TP3", "TPE3"},
    {"TP4", "TPE4"}, {"TPA", "TPOS"}, {"TPB", "TPUB"}, {"TRC", "TSRC"}, {"TRK", "TRCK"},
    {"TS2", "TSO2"}, {"TSA", "TSOA"}, {"TSC", "TSOC"}, {"TSP", "TSOP"}, {"TSS", "TSSE"},
    {"TST", "TSOT"}, {"TT1", "TIT1"}, {"TT2", "TIT2"}, {"TT3", "TIT3"}, {"TXT", "TEXT"},
    {"TXX", "TXXX"}, {"TYE", "TYER"}, {"UFI", "UFID"}, {"ULT", "USLT"}, {"WAR", "WOAR"},
    {"WXX", "WXXX"}, {0},
};

/* A text frame that is not here keeps its own name. An empty name drops it. */
static const struct tag_name text_frames[] = {
    {"GRP1", "GROUPING"}, {"MVIN", "MOVEMENT"}, {"MVNM", "MOVEMENTNAME"}, {"TALB", "ALBUM"},
    {"TBPM", "BPM"}, {"TCMP", "COMPILATION"}, {"TCOM", "COMPOSER"}, {"TCON", "GENRE"},
    {"TCOP", "COPYRIGHT"}, {"TDOR", "ORIGINALDATE"}, {"TDRC", "DATE"}, {"TDRL", "RELEASEDATE"},
    {"TENC", "ENCODEDBY"}, {"TEXT", "LYRICIST"}, {"TIT1", "GROUPING"}, {"TIT2", "TITLE"},
    {"TIT3", "SUBTITLE"}, {"TKEY", "KEY"}, {"TLAN", "LANGUAGE"}, {"TLEN", ""}, {"TMED", "MEDIA"},
    {"TMOO", "MOOD"}, {"TOAL", "ORIGINALALBUM"}, {"TOFN", "ORIGINALFILENAME"},
    {"TOPE", "ORIGINALARTIST"}, {"TORY", "ORIGINALDATE"}, {"TPE1", "ARTIST"},
    {"TPE2", "ALBUMARTIST"}, {"TPE3", "CONDUCTOR"}, {"TPE4", "REMIXER"}, {"TPOS", "DISCNUMBER"},
    {"TPUB", "LABEL"}, {"TRCK", "TRACKNUMBER"}, {"TSIZ", ""}, {"TSO2", "ALBUMARTISTSORT"},
    {"TSOA", "ALBUMSORT"}, {"TSOC", "COMPOSERSORT"}, {"TSOP", "ARTISTSORT"}, {"TSOT", "TITLESORT"},
    {"TSRC", "ISRC"}, {"TSSE", "ENCODER"}, {"TSST", "DISCSUBTITLE"}, {"TYER", "DATE"}, {0},
};

static const struct tag_name link_frames[] = {{"WCOP", "LICENSE"}, {"WOAR", "WEBSITE"}, {0}};

/* The roles in a list of credits that have tags of their own. */
static const struct tag_name roles[] = {
    {"arranger", "ARRANGER"}, {"DJ-mix", "DJMIXER"}, {"engineer", "ENGINEER"}, {"mix", "MIXER"},
    {"producer", "PRODUCER"}, {0},
};
/* clang-format on */

/* What is left of a frame's body, and the encoding of its strings. */
struct frame {
    struct tags *tags;
    struct view rest;
    bool has_lists;
    const char *charset; /* null for what is marked as Latin-1 */
    size_t unit;         /* the bytes of a terminator */
};

static bool skip(struct frame *frame, size_t size)
{
    bool is_whole = size <= frame->rest.size;
    frame->rest = view_after(frame->rest, size);
    return is_whole;
}

static bool take_encoding(struct frame *frame)
{
    /* Taggers mark whatever their system uses as Latin-1, so that declares nothing. */
    static const char *const charsets[] = {NULL, "UTF-16LE", "UTF-16BE", "UTF-8"};
    uint8_t code = frame->rest.size > 0 ? frame->rest.data[0] : UINT8_MAX;
    if (code >= sizeof charsets / sizeof *charsets)
        return false;
    frame->charset = charsets[code];
    frame->unit = code == 1 || code == 2 ? 2 : 1;
    return skip(frame, 1);
}

/* Converts the next string, which ends at a null or with the frame. The caller frees it. */
static cuflac_status take_string(struct frame *frame, char **text)
{
    struct view bytes = {frame->rest.data, 0};
    size_t unit = frame->unit;
    while (bytes.size + unit <= frame->rest.size &&
           (bytes.data[bytes.size] || bytes.data[bytes.size + unit - 1]))
        bytes.size += unit;
    /* Often only the first string of a frame has a byte order mark. */
    if (unit == 2 && view_matches(bytes, "\xFE\xFF"))
        frame->charset = "UTF-16BE";
    skip(frame, bytes.size + unit);
    return cf_tags_convert(frame->tags, bytes, frame->charset, text);
}

/* Passes over nulls that pad the frame, and says whether another string follows. */
static bool has_string(struct frame *frame)
{
    while (frame->rest.size >= frame->unit &&
           view_is_null((struct view){frame->rest.data, frame->unit}))
        skip(frame, frame->unit);
    return frame->rest.size >= frame->unit;
}

static cuflac_status add(struct frame *frame, const char *name, const char *value)
{
    return cf_tags_add(frame->tags, RANK_ID3V2, name, value);
}

static size_t count_digits(const char *text)
{
    return strspn(text, "0123456789");
}

/* A genre may be "17", "(17)", "(17)(9)", "(17)Rock" or "Rock". */
static cuflac_status add_genres(struct frame *frame, const char *value)
{
    for (;;) {
        bool bracketed = value[0] == '(';
        size_t digits = count_digits(value + bracketed);
        const char *genre = digits ? cf_id3_genre(strtoul(value + bracketed, NULL, 10)) : NULL;
        if (!genre || value[bracketed + digits] != (bracketed ? ')' : '\0'))
            return add(frame, "GENRE", value);
        TRY(add(frame, "GENRE", genre));
        value += digits + (bracketed ? 2 : 0);
    }
}

/*
 * Adds each string that is left. Before version 2.4, what follows a terminator is the remains of an
 * older value, unless a byte order mark shows that a tagger meant it as another.
 */
static cuflac_status add_values(struct frame *frame, const char *name)
{
    do {
        char *value;
        TRY(take_string(frame, &value));
        cuflac_status status =
            strcmp(name, "GENRE") == 0 ? add_genres(frame, value) : add(frame, name, value);
        free(value);
        TRY(status);
    } while (has_string(frame) && (frame->has_lists || view_matches(frame->rest, "\xFF\xFE") ||
                                   view_matches(frame->rest, "\xFE\xFF")));
    if (has_string(frame))
        cf_tags_note_lost(frame->tags, "ID3 data behind a terminator");
    return CUFLAC_OK;
}

/* As "PRODUCER=Ann", or as "PERFORMER=Ann (guitar)". */
static cuflac_status add_credit(struct frame *frame, const char *name, const char *role,
                                const char *person)
{
    const char *own_tag = cf_tags_usual_name(roles, role);
    if (own_tag || !*role)
        return add(frame, own_tag ? own_tag : name, person);
    size_t size = strlen(person) + strlen(role) + sizeof " ()";
    char *value = malloc(size);
    if (!value)
        return FAIL_MEMORY(frame->tags->error);
    snprintf(value, size, *person ? "%s (%s)" : "%s%s", person, role);
    cuflac_status status = add(frame, name, value);
    free(value);
    return status;
}

/* Pairs of a role and a person. */
static cuflac_status read_credits(struct frame *frame, const char *name)
{
    cuflac_status status = CUFLAC_OK;
    while (status == CUFLAC_OK && frame->rest.size > 0) {
        char *role, *person = NULL;
        TRY(take_string(frame, &role));
        status = take_string(frame, &person);
        if (status == CUFLAC_OK)
            status = add_credit(frame, name, role, person);
        free(role);
        free(person);
    }
    return status;
}

/* Frames that hold a description and then their values. */
static cuflac_status read_described(struct frame *frame, const char *id)
{
    char *description;
    TRY(take_string(frame, &description));
    const char *name = cf_tags_usual_name(cf_musicbrainz_names, description);
    if (strcmp(id, "USLT") == 0) {
        name = "LYRICS";
    } else if (strcmp(id, "WXXX") == 0) {
        name = "URL";
        frame->charset = NULL;
        frame->unit = 1;
    } else if (strcmp(id, "COMM") == 0 && strncmp(description, "iTun", 4) != 0) {
        name = "COMMENT"; /* iTunes' own numbers keep their names, away from people's comments */
    } else if (!name) {
        name = description[0] ? description : "COMMENT";
    }
    if (*description && name != description && id[0] != 'T')
        cf_tags_note_lost(frame->tags, "the description of an ID3 comment or link");
    cuflac_status status = add_values(frame, name);
    free(description);
    return status;
}

static cuflac_status read_date_part(struct frame *frame, const char *name, char part[5])
{
    char *value;
    TRY(take_string(frame, &value));
    cuflac_status status = CUFLAC_OK;
    if (count_digits(value) == 4 && value[4] == '\0')
        memcpy(part, value, 5);
    else
        status = add(frame, name, value);
    free(value);
    return status;
}

cuflac_status cf_id3_add_date(struct tags *tags, const struct id3_date *date)
{
    char text[16];
    snprintf(text, sizeof text, "%s-%.2s-%.2s", date->year, date->day_and_month + 2,
             date->day_and_month);
    bool is_whole = date->year[0] && date->day_and_month[0];
    return cf_tags_add(tags, RANK_ID3V2, "DATE", is_whole ? text : date->year);
}

static cuflac_status read_picture(struct frame *frame, bool has_mime_type)
{
    char mime_type[64] = "";
    const char *stated = (const char *)frame->rest.data;
    size_t size = has_mime_type ? view_to_null(frame->rest).size + 1 : 3;
    if (!skip(frame, size) || frame->rest.size == 0) {
        cf_tags_note_broken(frame->tags, "a picture");
        return CUFLAC_OK;
    }
    if (has_mime_type && size <= sizeof mime_type)
        memcpy(mime_type, stated, size);

    uint32_t type = frame->rest.data[0];
    skip(frame, 1);
    char *description;
    TRY(take_string(frame, &description));
    cuflac_status status =
        cf_tags_add_picture(frame->tags, type, mime_type, description, frame->rest);
    free(description);
    return status;
}

static cuflac_status read_encoded(struct frame *frame, const char *id, const char *own_id,
                                  struct id3_date *date)
{
    if (strcmp(id, "APIC") == 0)
        return read_picture(frame, strlen(own_id) == 4);
    if (strcmp(id, "TMCL") == 0)
        return read_credits(frame, "PERFORMER");
    if (strcmp(id, "TIPL") == 0 || strcmp(id, "IPLS") == 0)
        return read_credits(frame, "INVOLVEDPEOPLE");
    if (strcmp(id, "TYER") == 0)
        return read_date_part(frame, "DATE", date->year);
    if (strcmp(id, "TDAT") == 0)
        return read_date_part(frame, id, date->day_and_month);
    if (strcmp(id, "COMM") == 0 || strcmp(id, "USLT") == 0)
        return skip(frame, LANGUAGE_SIZE) ? read_described(frame, id) : CUFLAC_OK;
    if (strcmp(id + 1, "XXX") == 0)
        return read_described(frame, id);
    return add_values(frame, cf_tags_rename(text_frames, id));
}

cuflac_status cf_id3_read_frame(struct tags *tags, const char *id, bool has_lists, struct view body,
                                struct id3_date *date)
{
    static const char musicbrainz[] = "http://musicbrainz.org";
    const char *modern = cf_tags_rename(from_version_2_2, id);
    struct frame frame = {tags, body, has_lists, NULL, 1};

    if (modern[0] == 'W' && strcmp(modern, "WXXX") != 0)
        return add_values(&frame, cf_tags_rename(link_frames, modern));
    if (strcmp(modern, "UFID") == 0 && skip(&frame, sizeof musicbrainz) &&
        memcmp(body.data, musicbrainz, sizeof musicbrainz) == 0)
        return add_values(&frame, "MUSICBRAINZ_TRACKID");

    char name[16];
    snprintf(name, sizeof name, "ID3 %s", id);
    bool is_encoded = modern[0] == 'T' || cf_tags_usual_name(text_frames, modern) ||
                      (strlen(modern) == 4 && strstr("APIC COMM IPLS USLT WXXX", modern));
    if (!is_encoded)
        cf_tags_note_lost(tags, name);
    else if (take_encoding(&frame))
        return read_encoded(&frame, modern, id, date);
    else if (body.size > 0)
        cf_tags_note_broken(tags, name);
    return CUFLAC_OK;
}
