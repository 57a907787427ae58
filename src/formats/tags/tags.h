/* Gathers the tags and pictures of one input from its several kinds of tag. */
#ifndef CUFLAC_FORMATS_TAGS_TAGS_H
#define CUFLAC_FORMATS_TAGS_TAGS_H

#include "base/view.h"
#include "formats/info.h"

enum {
    MAX_FIELDS = 4096
};

/* Where two kinds of tag have a field of one name, the earlier here wins. */
enum tag_rank {
    RANK_NATIVE, /* those of APE, MP4, ASF and Matroska, in their own files */
    RANK_ID3V2,
    RANK_CONTAINER,
    RANK_RECORDER, /* Broadcast WAV's, or those of FLAC in a container */
    RANK_ID3V1
};

/* All zero, with the first six set, is empty. A bad tag is a warning, never an error. */
struct tags {
    bool wanted;
    const char *charset; /* of text that declares none, or null */
    const struct warner *warner;
    struct input_info *info; /* to note what is lost */
    struct blocks *blocks;   /* where pictures go at once, and fields when published */
    struct error *error;

    struct field *fields;
    size_t count, published, text_size;
    size_t picture_count, picture_size;
    size_t broken_count; /* of warnings */
    char last_broken[48];
};

/* Forgets the fields. */
void cf_tags_clear(struct tags *tags);

/* Adds a value in UTF-8, unless it is empty. The name is made legal and upper-case. */
cuflac_status cf_tags_add(struct tags *tags, enum tag_rank rank, const char *name,
                          const char *value);

/* Makes UTF-8, which the caller frees. `declared` is the format's own charset for it, or null. */
cuflac_status cf_tags_convert(struct tags *tags, struct view bytes, const char *declared,
                              char **string);

/* Converts and adds. */
cuflac_status cf_tags_add_coded(struct tags *tags, enum tag_rank rank, const char *name,
                                struct view bytes, const char *declared);

/* Adds a container's own text, which declares no charset, up to its first null. */
cuflac_status cf_tags_add_text(struct tags *tags, enum tag_rank rank, const char *name,
                               struct view text);

/* Either text may be empty. */
cuflac_status cf_tags_add_picture(struct tags *tags, uint32_t type, const char *mime_type,
                                  const char *description, struct view image);

/* Takes the metadata of a FLAC stream in a container, whose own tags and pictures win. */
cuflac_status cf_tags_take_blocks(struct tags *tags, struct blocks *blocks);

/* Puts the fields that were added since the last call into the blocks. */
cuflac_status cf_tags_publish(struct tags *tags);

/* Names something that the FLAC file will not keep. */
void cf_tags_note_lost(struct tags *tags, const char *name);

/* Warns that `name` is left out, or partly so, and notes it as lost. */
void cf_tags_note_broken(struct tags *tags, const char *name);

/* A format's own name for a field, and the usual one in a Vorbis comment. */
struct tag_name {
    const char *own, *usual;
};

/* Searches, ignoring case, a table that ends with a null entry. Gives null if there is no match. */
const char *cf_tags_usual_name(const struct tag_name *names, const char *own);

/* The same, but a name with no match stays as it is. */
const char *cf_tags_rename(const struct tag_name *names, const char *own);

#endif
