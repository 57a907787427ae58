/* Gathers the tags, chapters and pictures of one input from its several kinds of tag. */
#ifndef CUFLAC_FORMATS_TAGS_TAGS_H
#define CUFLAC_FORMATS_TAGS_TAGS_H

#include "base/view.h"
#include "formats/info.h"

enum {
    MAX_FIELDS = 4096
};

/*
 * The kind decides how names are translated, and whether text may be Latin-1. Where two kinds have
 * a field of one name, the earlier here wins.
 */
enum tag_kind {
    TAGS_MP4,
    TAGS_ASF,
    TAGS_MATROSKA,
    TAGS_APE,
    TAGS_ID3V2,
    TAGS_RIFF, /* and the text chunks of AIFF and 8SVX */
    TAGS_CAF,
    TAGS_OTHER,
    TAGS_BEXT,
    TAGS_INNER_FLAC, /* of a FLAC stream in another container */
    TAGS_ID3V1,
    TAGS_SPARE /* a second form of what another field may say, and no loss if that wins */
};

/* All zero, with the first five set, is empty. A bad tag is a warning, never an error. */
struct tags {
    bool wanted;
    const struct input_options *options;
    struct input_info *info; /* to note what is lost */
    struct blocks *blocks;   /* where pictures go at once, and fields when they are published */
    struct error *error;

    struct field *fields;
    size_t count, published, offered, text_size;
    uint32_t own_count; /* the comments of a FLAC file itself, which are first in its blocks */
    size_t picture_count, picture_size;
    struct chapter *chapters;
    size_t chapter_count;
    unsigned chapters_published;
    bool has_ape;

    char unreported[LOSSES_SIZE]; /* the losses that the next warning will name */
    char warned[256];             /* those that have had a warning of their own */
};

void cf_tags_clear(struct tags *tags);

/* ---- Fields. `name` is the format's own, and an empty value adds nothing ---- */

/* Adds a value in UTF-8. */
cuflac_status cf_tags_add(struct tags *tags, enum tag_kind kind, const char *name,
                          const char *value);
cuflac_status cf_tags_print(struct tags *tags, enum tag_kind kind, const char *name,
                            const char *format, ...) __attribute__((format(printf, 4, 5)));

/*
 * Makes UTF-8, which the caller frees. `declared` is the encoding that the format states, or null.
 * Invalid text becomes empty, with a warning that calls it `name`.
 */
cuflac_status cf_tags_convert(struct tags *tags, enum tag_kind kind, const char *name,
                              struct view bytes, const char *declared, char **string);

/* Converts and adds text in which nulls separate several values. */
cuflac_status cf_tags_add_list(struct tags *tags, enum tag_kind kind, const char *name,
                               struct view bytes, const char *declared);

/* Converts and adds text that declares no encoding, up to its first null. */
cuflac_status cf_tags_add_text(struct tags *tags, enum tag_kind kind, const char *name,
                               struct view text);

/* ---- Chapters and timed lyrics, in timed.c ---- */

/* A chapter is known by its kind and a number. It starts at a second, or at a sample. */
cuflac_status cf_tags_place_chapter(struct tags *tags, enum tag_kind kind, uint32_t id,
                                    double start, bool counts_samples);
cuflac_status cf_tags_name_chapter(struct tags *tags, enum tag_kind kind, uint32_t id,
                                   struct view title, const char *declared);

/* Turns them into fields. Only for cf_tags_publish and cf_tags_clear. */
cuflac_status cf_tags_publish_chapters(struct tags *tags);
void cf_tags_clear_chapters(struct tags *tags);

/* Each line is a terminated string and a time in milliseconds, as both ID3v2 and ASF have it. */
cuflac_status cf_tags_add_timed_lyrics(struct tags *tags, enum tag_kind kind, struct view lines,
                                       const char *declared);

/* ---- Pictures and blocks, in pictures.c ---- */

/* Either text may be empty. */
cuflac_status cf_tags_add_picture(struct tags *tags, uint32_t type, const char *mime_type,
                                  const char *description, struct view image);

/* Takes the metadata of a FLAC stream in a container, whose own tags and pictures win. */
cuflac_status cf_tags_take_inner(struct tags *tags, struct blocks *blocks);

/* Takes the metadata of a FLAC file as it is. It wins over the tags around the stream. */
cuflac_status cf_tags_take_own(struct tags *tags, struct blocks *blocks);

/* Puts all that was added since the last call into the blocks. */
cuflac_status cf_tags_publish(struct tags *tags);

/* ---- Losses. Each of these adds a name to the list in the input's info ---- */

/* For something that the FLAC file will not keep. One warning names all of these. */
void cf_tags_note_lost(struct tags *tags, const char *name);

/* For something that is damaged or too large. It gets a warning of its own. */
void cf_tags_note_broken(struct tags *tags, const char *name);

/* For something that needs no warning, or has had one, but goes when the input is deleted. */
void cf_tags_note_quietly(struct tags *tags, const char *name);

/* Names what was lost since the last call. */
void cf_tags_warn_of_losses(struct tags *tags);

/* Empties the list, since foreign metadata keeps all that is in it. */
void cf_tags_forget_losses(struct tags *tags);

#endif
