/*
 * Collects the tags, chapters and pictures of one input, which may come from several kinds of tag.
 *
 * A bad tag is a warning and never an error, so these calls return no status. If one runs out of
 * memory, cf_tags_publish reports that.
 */
#ifndef CUFLAC_FORMATS_TAGS_TAGS_H
#define CUFLAC_FORMATS_TAGS_TAGS_H

#include "base/view.h"
#include "formats/info.h"

/* doc/tags.md states these. */
enum {
    MAX_FIELDS = 4096,
    MAX_TAG_SIZE = 24 << 20
};

/*
 * The kind decides how names are translated, and whether text may be Latin-1. Where two kinds have
 * a field of the same name, the one that is listed first here wins.
 */
enum tag_kind {
    TAGS_MP4,
    TAGS_ASF,
    TAGS_MATROSKA,
    TAGS_APE,
    TAGS_ID3V2,
    TAGS_RIFF, /* and the text chunks of AIFF and 8SVX */
    TAGS_CAF,
    TAGS_MP4_USER_DATA,
    TAGS_OTHER,
    TAGS_BEXT,
    TAGS_INNER_FLAC, /* of a FLAC stream in another container */
    TAGS_TRACK_NAME, /* of Matroska's track, which may be a title or only a label */
    TAGS_ID3V1,
    TAGS_FALLBACK /* an older form of a field. Nothing is lost if the usual form wins */
};

/* Set the first three fields, and leave the rest zero. */
struct tags {
    const struct input_options *options;
    struct input_info *info; /* to note what is lost */
    struct blocks *blocks;   /* gets pictures at once, and fields when they are published */
    struct error error;

    char **strings; /* owns all the text that the fields and chapters point to */
    size_t string_count, converted_size;

    struct field *fields;
    size_t count, published, text_size;
    size_t offered;     /* counts the fields that were left out too */
    uint32_t own_count; /* the comments of a FLAC file itself, which come first in its blocks */
    bool has_ape;

    size_t picture_count, picture_size;
    struct chapter *chapters; /* those that are not published yet */
    size_t chapter_count;
    unsigned chapters_published;

    char unreported[LOSSES_SIZE]; /* the losses that the next warning will name */
    char warned[256];             /* the losses that have had a warning of their own */
};

/* Moves all that was added since the last call into the blocks. */
cuflac_status cf_tags_publish(struct tags *tags, struct error *error);

void cf_tags_clear(struct tags *tags);

/* ---- Fields. `name` is the format's own, and an empty value adds nothing ---- */

/*
 * Returns the text in UTF-8, which lasts until the tags are cleared. `declared` is the encoding
 * that the format states, or null. Invalid text becomes empty, with a warning that calls it `name`.
 */
const char *cf_tags_convert(struct tags *tags, enum tag_kind kind, const char *name,
                            struct view bytes, const char *declared);

/* Each adds a value in UTF-8. Do not print floats, since their form depends on the locale. */
void cf_tags_add(struct tags *tags, enum tag_kind kind, const char *name, const char *value);
void cf_tags_print(struct tags *tags, enum tag_kind kind, const char *name, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* Adds a rating from 0 to 1, as Picard writes it in FLAC. */
void cf_tags_add_rating(struct tags *tags, enum tag_kind kind, const char *name, uint32_t rating,
                        uint32_t best);

/* Converts and adds text in which nulls separate several values. */
void cf_tags_add_list(struct tags *tags, enum tag_kind kind, const char *name, struct view bytes,
                      const char *declared);

/* Converts and adds text that declares no encoding, up to its first null. */
void cf_tags_add_text(struct tags *tags, enum tag_kind kind, const char *name, struct view text);

/* Adds NAME=VALUE in UTF-8. */
void cf_tags_add_pair(struct tags *tags, enum tag_kind kind, struct view pair);

/* `mime_type` and `description` may be empty. */
void cf_tags_add_picture(struct tags *tags, uint32_t type, const char *mime_type,
                         const char *description, struct view image);

/*
 * Adds the blocks of a FLAC stream, and empties their list. The tags and pictures of the stream's
 * container win over them.
 */
void cf_tags_take_blocks(struct tags *tags, struct blocks *blocks);

/* ---- Chapters and timed lyrics, in timed.c. A title must last as long as the tags ---- */

void cf_tags_add_chapter(struct tags *tags, double seconds, const char *title);

/* A marker becomes a chapter. Its number ties its position to its name, which may come first. */
void cf_tags_place_marker(struct tags *tags, uint32_t number, double sample);
void cf_tags_name_marker(struct tags *tags, uint32_t number, const char *title);

/* Turns the chapters into fields. Only cf_tags_publish calls it. */
void cf_tags_finish_chapters(struct tags *tags);

/* Each line is a terminated string and a time in milliseconds, in both ID3v2 and ASF. */
void cf_tags_add_timed_lyrics(struct tags *tags, enum tag_kind kind, struct view lines,
                              const char *declared);

/* ---- Losses. Each note adds a name to the list in the input's info ---- */

/* For something that the FLAC file will not keep. One warning names all of these. */
void cf_tags_note_lost(struct tags *tags, const char *name);

/* For something that is damaged or too large. It gets a warning of its own. */
void cf_tags_note_broken(struct tags *tags, const char *name);

/* For something that needs no warning, or has had one, but would go if the input were deleted. */
void cf_tags_note_quietly(struct tags *tags, const char *name);

/* Gives that one warning, for what was lost since the last call. */
void cf_tags_warn_of_losses(struct tags *tags);

/* Empties the list, for when foreign metadata keeps all that is in it. */
void cf_tags_forget_losses(struct tags *tags);

#endif
