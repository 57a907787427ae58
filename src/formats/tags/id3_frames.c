/* Turns each kind of ID3v2 frame into fields and pictures. */
#include "formats/tags/id3.h"

#include "base/text.h"
#include "formats/tags/names.h"

#include <inttypes.h>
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
    struct view rest;        /* of its body */
    const char *charset;     /* null for what is marked as Latin-1 */
    const char *description; /* empty for the kinds that have none */
};

/* ---- Strings ---- */

static bool take_encoding(struct frame *frame)
{
    /* Taggers mark whatever their system uses as Latin-1, so that mark declares nothing. */
    static const char *const charsets[] = {NULL, "UTF-16LE", "UTF-16BE", "UTF-8"};
    uint64_t code = view_take_number(&frame->rest, 1, true);
    frame->charset = code < sizeof charsets / sizeof *charsets ? charsets[code] : NULL;
    return code == 0 || frame->charset;
}

/* The next string, which ends at a null or with the frame. */
static const char *take_string(struct frame *frame)
{
    /* Often only the first string of a frame has a byte order mark. */
    size_t unit = cf_text_unit(frame->charset);
    if (unit == 2 && view_matches(frame->rest, "\xFE\xFF"))
        frame->charset = "UTF-16BE";
    return cf_tags_convert(frame->tags, TAGS_ID3V2, frame->id, view_take_string(&frame->rest, unit),
                           frame->charset);
}

/*
 * Says whether another value follows. Before version 2.4, what follows a terminator is the remains
 * of an older value, unless a byte order mark shows that a tagger meant it as a new one.
 */
static bool has_next_value(struct frame *frame)
{
    size_t unit = cf_text_unit(frame->charset);
    while (frame->rest.size >= unit && view_is_null(view_first(frame->rest, unit)))
        view_take(&frame->rest, unit);
    if (frame->rest.size < unit)
        return false;
    if (frame->tag->has_lists || view_matches(frame->rest, "\xFF\xFE") ||
        view_matches(frame->rest, "\xFE\xFF"))
        return true;
    cf_tags_note_lost(frame->tags, "ID3 data behind a terminator");
    return false;
}

static void leave_out(struct frame *frame)
{
    char name[32];
    snprintf(name, sizeof name, "ID3 %s%s", frame->id,
             frame->tag->chapter_title ? " of a chapter" : "");
    cf_tags_note_lost(frame->tags, name);
}

static void add(struct frame *frame, const char *name, const char *value)
{
    cf_tags_add(frame->tags, TAGS_ID3V2, name, value);
}

/* As Picard writes a performer's instrument or a comment's description: "Ann (guitar)". */
static void add_with_note(struct frame *frame, const char *name, const char *value,
                          const char *note)
{
    cf_tags_print(frame->tags, TAGS_ID3V2, name, *value && *note ? "%s (%s)" : "%s%s", value, note);
}

/* ---- Frames of text. Each function takes one value ---- */

static void read_text(struct frame *frame)
{
    add(frame, frame->id, take_string(frame));
}

static size_t count_digits(const char *text)
{
    return strspn(text, "0123456789");
}

/* A genre may be "17", "(17)", "(17)(9)", "(17)Rock" or "Rock". */
static void read_genres(struct frame *frame)
{
    const char *value = take_string(frame);
    for (;;) {
        bool bracketed = value[0] == '(';
        size_t digits = count_digits(value + bracketed);
        const char *genre = digits ? cf_id3_genre(strtoul(value + bracketed, NULL, 10)) : NULL;
        if (!genre || value[bracketed + digits] != (bracketed ? ')' : '\0'))
            break;
        add(frame, "GENRE", genre);
        value += digits + (bracketed ? 2 : 0);
    }
    add(frame, "GENRE", value);
}

static void read_date_part(struct frame *frame)
{
    bool is_year = frame->id[1] == 'Y';
    const char **part = is_year ? &frame->tag->year : &frame->tag->day_and_month;
    const char *value = take_string(frame);
    if (count_digits(value) == 4 && value[4] == '\0' && !**part)
        *part = value;
    else if (strcmp(value, *part) != 0)
        add(frame, is_year ? "DATE" : frame->id, value);
}

/* Only a frame's first value gets the description, which may be long. */
static const char *take_description(struct frame *frame)
{
    const char *description = frame->description;
    frame->description = "";
    return description;
}

static void read_user_text(struct frame *frame)
{
    add(frame, *frame->description ? frame->description : "COMMENT", take_string(frame));
}

/* iTunes stores its own numbers as comments. They keep their names, apart from people's comments.
 */
static void read_comment(struct frame *frame)
{
    if (strncmp(frame->description, "iTun", 4) == 0)
        read_user_text(frame);
    else
        add_with_note(frame, "COMMENT", take_string(frame), take_description(frame));
}

static void read_lyrics(struct frame *frame)
{
    add(frame, "LYRICS_DESCRIPTION", take_description(frame));
    add(frame, "LYRICS", take_string(frame));
}

static void read_user_link(struct frame *frame)
{
    frame->charset = NULL;
    add(frame, "URL_DESCRIPTION", take_description(frame));
    add(frame, "URL", take_string(frame));
}

/* ---- Other frames ---- */

static void read_identifier(struct frame *frame)
{
    if (strcmp(frame->description, "http://musicbrainz.org") == 0)
        add(frame, "MUSICBRAINZ_TRACKID", take_string(frame));
    else
        leave_out(frame);
}

/* Pairs of a role and a person. */
static void read_people(struct frame *frame)
{
    const char *name = strcmp(frame->id, "TMCL") == 0 ? "PERFORMER" : "INVOLVEDPEOPLE";
    while (frame->rest.size > 0) {
        const char *role = take_string(frame);
        const char *own_tag = *role ? cf_tag_name_in_scheme("role", role) : NULL;
        add_with_note(frame, own_tag ? own_tag : name, take_string(frame), own_tag ? "" : role);
    }
}

/* Picard and Quod Libet keep each user's numbers apart, as in "RATING:user". */
static void read_popularity(struct frame *frame)
{
    const char *user = frame->description;
    bool has_rating = strncmp(frame->id, "POP", 3) == 0;
    uint32_t rating = has_rating ? (uint32_t)view_take_number(&frame->rest, 1, true) : 0;
    uint64_t count = view_take_number(&frame->rest, sizeof count, true);
    char name[300];
    snprintf(name, sizeof name, "RATING%s%s", *user ? ":" : "", user);
    if (rating > 0)
        cf_tags_add_rating(frame->tags, TAGS_ID3V2, name, rating, UINT8_MAX);
    snprintf(name, sizeof name, "PLAYCOUNT%s%s", *user ? ":" : "", user);
    if (count > 0)
        cf_tags_print(frame->tags, TAGS_ID3V2, name, "%" PRIu64, count);
}

/* Each channel has a gain in 512ths of a decibel, and a peak of a stated number of bits. */
static void read_volume(struct frame *frame)
{
    bool is_album = cf_text_equal_ignoring_case(frame->description, "album");
    while (frame->rest.size >= 4) {
        const uint8_t *head = view_take(&frame->rest, 4).data;
        struct view peak = view_take(&frame->rest, (head[3] + 7u) / 8);
        if (head[0] != MASTER_VOLUME || peak.size > sizeof(uint64_t)) {
            leave_out(frame);
            continue;
        }
        long hundredths = lrint((int16_t)load_be16(head + 1) * 100 / 512.0);
        long millionths =
            lrint(ldexp(1e6 * (double)load_number(peak.data, peak.size, true), 1 - head[3]));
        cf_tags_print(frame->tags, TAGS_FALLBACK,
                      is_album ? "REPLAYGAIN_ALBUM_GAIN" : "REPLAYGAIN_TRACK_GAIN",
                      "%c%ld.%02ld dB", hundredths < 0 ? '-' : '+', labs(hundredths) / 100,
                      labs(hundredths) % 100);
        if (millionths > 0)
            cf_tags_print(frame->tags, TAGS_FALLBACK,
                          is_album ? "REPLAYGAIN_ALBUM_PEAK" : "REPLAYGAIN_TRACK_PEAK", "%ld.%06ld",
                          millionths / 1000000, millionths % 1000000);
    }
}

static void read_timed_lyrics(struct frame *frame)
{
    uint64_t unit = view_take_number(&frame->rest, 1, true);
    uint64_t content = view_take_number(&frame->rest, 1, true);
    if (unit != TIME_IN_MILLISECONDS || content > LAST_KIND_OF_LYRICS) {
        leave_out(frame);
        return;
    }
    add(frame, "SYNCEDLYRICS_DESCRIPTION", take_string(frame));
    cf_tags_add_timed_lyrics(frame->tags, TAGS_ID3V2, frame->rest, frame->charset);
}

static void read_picture(struct frame *frame)
{
    char mime_type[64] = "";
    if (strlen(frame->id) == 3) {
        view_take(&frame->rest, 3); /* an extension */
    } else {
        struct view stated = view_take_string(&frame->rest, 1);
        memcpy(mime_type, stated.data, stated.size < sizeof mime_type ? stated.size : 0);
    }
    uint32_t type = (uint32_t)view_take_number(&frame->rest, 1, true);
    const char *description = take_string(frame);
    cf_tags_add_picture(frame->tags, type, mime_type, description, frame->rest);
}

/* ---- The kinds of frame ---- */

enum {
    ENCODED = 1,   /* starts with the number of its encoding */
    LOCALISED = 2, /* then has a language */
    DESCRIBED = 4, /* then has a string that says what it is, or whose */
    LISTED = 8,    /* then may have several values */
    TEXT = ENCODED | LISTED
};

/* The first row applies whose pattern starts the id, or that has it as its id in version 2.2. */
static const struct frame_kind {
    const char *pattern, *old_id;
    int layout;
    void (*read)(struct frame *frame);
} kinds[] = {
    {"APIC", "PIC", ENCODED, read_picture},
    {"COMM", "COM", TEXT | LOCALISED | DESCRIBED, read_comment},
    {"GRP1", "GP1", TEXT, read_text},
    {"IPLS", "IPL", ENCODED, read_people},
    {"MVIN", "MVI", TEXT, read_text},
    {"MVNM", "MVN", TEXT, read_text},
    {"PCNT", "CNT", 0, read_popularity},
    {"POPM", "POP", DESCRIBED, read_popularity},
    {"RVA2", "", DESCRIBED, read_volume},
    {"SYLT", "SLT", ENCODED | LOCALISED, read_timed_lyrics},
    {"TCON", "TCO", TEXT, read_genres},
    {"TDAT", "TDA", TEXT, read_date_part},
    {"TIPL", "", ENCODED, read_people},
    {"TMCL", "", ENCODED, read_people},
    {"TXXX", "TXX", TEXT | DESCRIBED, read_user_text},
    {"TYER", "TYE", TEXT, read_date_part},
    {"UFID", "UFI", DESCRIBED, read_identifier},
    {"USER", "", TEXT | LOCALISED, read_text},
    {"USLT", "ULT", TEXT | LOCALISED | DESCRIBED, read_lyrics},
    {"WXXX", "WXX", TEXT | DESCRIBED, read_user_link},
    {"WFED", "", TEXT, read_text}, /* iTunes writes a podcast's feed as a text frame */
    {"T", "", TEXT, read_text},
    {"W", "", LISTED, read_text},
    {"", "", 0, leave_out},
};

void cf_id3_read_frame(struct id3_tag *tag, const char *id, struct view body)
{
    struct frame frame = {tag, tag->tags, id, body, NULL, ""};
    const struct frame_kind *kind = kinds;
    while (!view_matches(view_of_string(id), kind->pattern) && strcmp(id, kind->old_id) != 0)
        kind++;
    if ((kind->layout & ENCODED) && !take_encoding(&frame)) {
        cf_tags_note_broken(tag->tags, "a frame of the ID3 tag");
        return;
    }
    view_take(&frame.rest, kind->layout & LOCALISED ? LANGUAGE_SIZE : 0);
    if (kind->layout & DESCRIBED)
        frame.description = take_string(&frame);

    if (!tag->chapter_title) {
        do
            kind->read(&frame);
        while ((kind->layout & LISTED) && has_next_value(&frame));
    } else if (strcmp(id, "TIT2") == 0 && !*tag->chapter_title) {
        tag->chapter_title = take_string(&frame);
    } else {
        leave_out(&frame);
    }
}
