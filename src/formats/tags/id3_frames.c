/* The content of each kind of ID3v2 frame. */
#include "formats/tags/id3_frames.h"

#include "base/text.h"
#include "formats/tags/id3.h"
#include "formats/tags/names.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LANGUAGE_SIZE = 3,
    TIME_IN_MILLISECONDS = 2,
    LAST_KIND_OF_LYRICS = 2, /* later kinds of timed text are chords, events and the like */
    MASTER_VOLUME = 1
};

struct frame {
    struct id3_tag *tag;
    struct tags *tags;
    const char *id;
    struct view rest;    /* of its body */
    const char *charset; /* null for what is marked as Latin-1 */
    char *description;   /* of the kinds that start with one */
};

/* ---- Strings ---- */

static bool take_encoding(struct frame *frame)
{
    /* Taggers mark whatever their system uses as Latin-1, so that declares nothing. */
    static const char *const charsets[] = {NULL, "UTF-16LE", "UTF-16BE", "UTF-8"};
    uint64_t code = view_take_number(&frame->rest, 1, true);
    frame->charset = code < sizeof charsets / sizeof *charsets ? charsets[code] : NULL;
    return code == 0 || frame->charset;
}

/* The next string, which ends at a null or with the frame. */
static struct view take_bytes(struct frame *frame)
{
    /* Often only the first string of a frame has a byte order mark. */
    size_t unit = cf_text_unit(frame->charset);
    if (unit == 2 && view_matches(frame->rest, "\xFE\xFF"))
        frame->charset = "UTF-16BE";
    return view_take_string(&frame->rest, unit);
}

/* The same in UTF-8, which the caller frees. */
static cuflac_status take_string(struct frame *frame, char **text)
{
    struct view bytes = take_bytes(frame);
    return cf_tags_convert(frame->tags, TAGS_ID3V2, frame->id, bytes, frame->charset, text);
}

/* Passes over nulls that pad the frame, and says whether another string follows. */
static bool has_string(struct frame *frame)
{
    size_t unit = cf_text_unit(frame->charset);
    while (frame->rest.size >= unit && view_is_null((struct view){frame->rest.data, unit}))
        view_take(&frame->rest, unit);
    return frame->rest.size >= unit;
}

static cuflac_status leave_out(struct frame *frame)
{
    char name[32];
    snprintf(name, sizeof name, "ID3 %s%s", frame->id, frame->tag->chapter ? " of a chapter" : "");
    cf_tags_note_lost(frame->tags, name);
    return CUFLAC_OK;
}

/* ---- Text ---- */

static cuflac_status add(struct frame *frame, const char *name, const char *value)
{
    return cf_tags_add(frame->tags, TAGS_ID3V2, name, value);
}

/* As Picard writes a performer's instrument or a comment's description: "Ann (guitar)". */
static cuflac_status add_with_note(struct frame *frame, const char *name, const char *value,
                                   const char *note)
{
    return cf_tags_print(frame->tags, TAGS_ID3V2, name, *value && *note ? "%s (%s)" : "%s%s", value,
                         note);
}

static cuflac_status add_comment(struct frame *frame, const char *name, const char *value)
{
    return add_with_note(frame, name, value, frame->description);
}

static size_t count_digits(const char *text)
{
    return strspn(text, "0123456789");
}

/* A genre may be "17", "(17)", "(17)(9)", "(17)Rock" or "Rock". */
static cuflac_status add_genres(struct frame *frame, const char *name, const char *value)
{
    for (;;) {
        bool bracketed = value[0] == '(';
        size_t digits = count_digits(value + bracketed);
        const char *genre = digits ? cf_id3_genre(strtoul(value + bracketed, NULL, 10)) : NULL;
        if (!genre || value[bracketed + digits] != (bracketed ? ')' : '\0'))
            return add(frame, name, value);
        TRY(add(frame, name, genre));
        value += digits + (bracketed ? 2 : 0);
    }
}

static cuflac_status add_date_part(struct frame *frame, const char *name, const char *value)
{
    bool is_year = name[1] == 'Y';
    if (count_digits(value) != 4 || value[4] != '\0')
        return add(frame, is_year ? "DATE" : name, value);
    memcpy(is_year ? frame->tag->year : frame->tag->day_and_month, value, 5);
    return CUFLAC_OK;
}

cuflac_status cf_id3_add_date(struct id3_tag *tag)
{
    if (!*tag->year)
        return cf_tags_add(tag->tags, TAGS_ID3V2, "TDAT", tag->day_and_month);
    return cf_tags_print(tag->tags, TAGS_ID3V2, "DATE", *tag->day_and_month ? "%s-%.2s-%.2s" : "%s",
                         tag->year, tag->day_and_month + 2, tag->day_and_month);
}

/*
 * Adds each string that is left. Before version 2.4, what follows a terminator is the remains of an
 * older value, unless a byte order mark shows that a tagger meant it as another.
 */
static cuflac_status add_each(struct frame *frame, const char *name,
                              cuflac_status (*add_one)(struct frame *, const char *, const char *))
{
    do {
        char *value;
        TRY(take_string(frame, &value));
        cuflac_status status = add_one(frame, name, value);
        free(value);
        TRY(status);
    } while (has_string(frame) && frame->tags->offered <= MAX_FIELDS &&
             (frame->tag->has_lists || view_matches(frame->rest, "\xFF\xFE") ||
              view_matches(frame->rest, "\xFE\xFF")));
    if (has_string(frame))
        cf_tags_note_lost(frame->tags, "ID3 data behind a terminator");
    return CUFLAC_OK;
}

static cuflac_status read_text(struct frame *frame)
{
    return add_each(frame, frame->id, add);
}

static cuflac_status read_genres(struct frame *frame)
{
    return add_each(frame, "GENRE", add_genres);
}

static cuflac_status read_date_part(struct frame *frame)
{
    return add_each(frame, frame->id, add_date_part);
}

static cuflac_status read_user_text(struct frame *frame)
{
    return add_each(frame, *frame->description ? frame->description : "COMMENT", add);
}

/* iTunes' own numbers keep their names, away from people's comments. */
static cuflac_status read_comment(struct frame *frame)
{
    return strncmp(frame->description, "iTun", 4) == 0 ? read_user_text(frame)
                                                       : add_each(frame, "COMMENT", add_comment);
}

static cuflac_status read_lyrics(struct frame *frame)
{
    TRY(add(frame, "LYRICS_DESCRIPTION", frame->description));
    return add_each(frame, "LYRICS", add);
}

static cuflac_status read_user_link(struct frame *frame)
{
    frame->charset = NULL;
    TRY(add(frame, "URL_DESCRIPTION", frame->description));
    return add_each(frame, "URL", add);
}

static cuflac_status read_identifier(struct frame *frame)
{
    return strcmp(frame->description, "http://musicbrainz.org") == 0
               ? add_each(frame, "MUSICBRAINZ_TRACKID", add)
               : leave_out(frame);
}

/* Pairs of a role and a person. */
static cuflac_status read_people(struct frame *frame)
{
    const char *name = strcmp(frame->id, "TMCL") == 0 ? "PERFORMER" : "INVOLVEDPEOPLE";
    cuflac_status status = CUFLAC_OK;
    while (status == CUFLAC_OK && frame->rest.size > 0 && frame->tags->offered <= MAX_FIELDS) {
        char *role, *person = NULL;
        TRY(take_string(frame, &role));
        const char *own_tag = *role ? cf_tag_name_in_scheme("role", role) : NULL;
        status = take_string(frame, &person);
        if (status == CUFLAC_OK)
            status =
                own_tag ? add(frame, own_tag, person) : add_with_note(frame, name, person, role);
        free(role);
        free(person);
    }
    return status;
}

/* ---- Numbers, times and pictures ---- */

/* Picard and Quod Libet keep each user's rating, from 0 to 1, as "RATING:user". */
static cuflac_status add_for_user(struct frame *frame, const char *kind, double value, int decimals)
{
    const char *user = frame->description ? frame->description : "";
    char name[300];
    snprintf(name, sizeof name, "%s%s%s", kind, *user ? ":" : "", user);
    return value > 0 ? cf_tags_print(frame->tags, TAGS_ID3V2, name, "%.*f", decimals, value)
                     : CUFLAC_OK;
}

static cuflac_status read_play_count(struct frame *frame)
{
    return add_for_user(frame, "PLAYCOUNT", (double)view_take_number(&frame->rest, 8, true), 0);
}

static cuflac_status read_rating(struct frame *frame)
{
    TRY(add_for_user(frame, "RATING", (double)view_take_number(&frame->rest, 1, true) / 255, 3));
    return read_play_count(frame);
}

/* Each channel has a gain in 512ths of a decibel, and a peak of a stated number of bits. */
static cuflac_status read_volume(struct frame *frame)
{
    bool is_album = cf_text_equal_ignoring_case(frame->description, "album");
    while (frame->rest.size >= 4) {
        const uint8_t *head = view_take(&frame->rest, 4).data;
        size_t peak_size = (head[3] + 7u) / 8;
        if (head[0] != MASTER_VOLUME || peak_size > sizeof(uint64_t)) {
            view_take(&frame->rest, peak_size);
            leave_out(frame);
            continue;
        }
        double peak = ldexp((double)view_take_number(&frame->rest, peak_size, true), 1 - head[3]);
        TRY(cf_tags_print(frame->tags, TAGS_SPARE,
                          is_album ? "REPLAYGAIN_ALBUM_GAIN" : "REPLAYGAIN_TRACK_GAIN", "%+.2f dB",
                          (int16_t)load_be16(head + 1) / 512.0));
        if (peak > 0)
            TRY(cf_tags_print(frame->tags, TAGS_SPARE,
                              is_album ? "REPLAYGAIN_ALBUM_PEAK" : "REPLAYGAIN_TRACK_PEAK", "%.6f",
                              peak));
    }
    return CUFLAC_OK;
}

static cuflac_status read_timed_lyrics(struct frame *frame)
{
    uint64_t unit = view_take_number(&frame->rest, 1, true);
    uint64_t content = view_take_number(&frame->rest, 1, true);
    if (unit != TIME_IN_MILLISECONDS || content > LAST_KIND_OF_LYRICS)
        return leave_out(frame);
    TRY(take_string(frame, &frame->description));
    TRY(add(frame, "SYNCEDLYRICS_DESCRIPTION", frame->description));
    return cf_tags_add_timed_lyrics(frame->tags, TAGS_ID3V2, frame->rest, frame->charset);
}

static cuflac_status read_picture(struct frame *frame)
{
    char mime_type[64] = "";
    if (strlen(frame->id) == 3) {
        view_take(&frame->rest, 3); /* an extension */
    } else {
        struct view stated = view_take_string(&frame->rest, 1);
        memcpy(mime_type, stated.data, stated.size < sizeof mime_type ? stated.size : 0);
    }
    uint32_t type = (uint32_t)view_take_number(&frame->rest, 1, true);
    TRY(take_string(frame, &frame->description));
    return cf_tags_add_picture(frame->tags, type, mime_type, frame->description, frame->rest);
}

static cuflac_status read_chapter_title(struct frame *frame)
{
    if (strcmp(frame->id, "TIT2") != 0)
        return leave_out(frame);
    struct view title = take_bytes(frame);
    return cf_tags_name_chapter(frame->tags, TAGS_ID3V2, frame->tag->chapter, title,
                                frame->charset);
}

/* ---- The kinds of frame ---- */

enum {
    ENCODED = 1,   /* starts with the number of its encoding */
    LOCALISED = 2, /* then has a language */
    DESCRIBED = 4  /* then has a string that says what it is, or whose */
};

/* The first row applies whose pattern starts the id, or that has it as its id in version 2.2. */
static const struct frame_kind {
    const char *pattern, *old_id;
    int layout;
    cuflac_status (*read)(struct frame *frame);
} kinds[] = {
    {"APIC", "PIC", ENCODED, read_picture},
    {"COMM", "COM", ENCODED | LOCALISED | DESCRIBED, read_comment},
    {"GRP1", "GP1", ENCODED, read_text},
    {"IPLS", "IPL", ENCODED, read_people},
    {"MVIN", "MVI", ENCODED, read_text},
    {"MVNM", "MVN", ENCODED, read_text},
    {"PCNT", "CNT", 0, read_play_count},
    {"POPM", "POP", DESCRIBED, read_rating},
    {"RVA2", "", DESCRIBED, read_volume},
    {"SYLT", "SLT", ENCODED | LOCALISED, read_timed_lyrics},
    {"TCON", "TCO", ENCODED, read_genres},
    {"TDAT", "TDA", ENCODED, read_date_part},
    {"TIPL", "", ENCODED, read_people},
    {"TMCL", "", ENCODED, read_people},
    {"TXXX", "TXX", ENCODED | DESCRIBED, read_user_text},
    {"TYER", "TYE", ENCODED, read_date_part},
    {"UFID", "UFI", DESCRIBED, read_identifier},
    {"USER", "", ENCODED | LOCALISED, read_text},
    {"USLT", "ULT", ENCODED | LOCALISED | DESCRIBED, read_lyrics},
    {"WXXX", "WXX", ENCODED | DESCRIBED, read_user_link},
    {"WFED", "", ENCODED, read_text}, /* iTunes writes a podcast's feed as a text frame */
    {"T", "", ENCODED, read_text},
    {"W", "", 0, read_text},
    {"", "", 0, leave_out},
};

cuflac_status cf_id3_read_frame(struct id3_tag *tag, const char *id, struct view body)
{
    struct frame frame = {tag, tag->tags, id, body, NULL, NULL};
    const struct frame_kind *kind = kinds;
    while (!view_matches(view_of_string(id), kind->pattern) && strcmp(id, kind->old_id) != 0)
        kind++;
    if ((kind->layout & ENCODED) && !take_encoding(&frame)) {
        cf_tags_note_broken(tag->tags, "a frame of the ID3 tag");
        return CUFLAC_OK;
    }
    view_take(&frame.rest, kind->layout & LOCALISED ? LANGUAGE_SIZE : 0);
    if (kind->layout & DESCRIBED)
        TRY(take_string(&frame, &frame.description));
    cuflac_status status = tag->chapter ? read_chapter_title(&frame) : kind->read(&frame);
    free(frame.description);
    return status;
}
