/* What the name of a file or a folder says of its content. */
#ifndef CUFLAC_OS_NAMES_H
#define CUFLAC_OS_NAMES_H

#include <stdbool.h>
#include <stddef.h>

#define MIRROR_RECORD_NAME "cuflac-record"

/* From NAME_PCM on, a file may be lossless audio. */
enum name_kind {
    NAME_OTHER,
    NAME_RAW,
    NAME_DISC_IMAGE, /* audio only if a cue sheet says so */
    NAME_CUE_SHEET,
    NAME_PLAYLIST,
    NAME_PICTURE,
    NAME_LOSSY,
    NAME_PCM,
    NAME_FLAC,
    NAME_LOSSLESS, /* another lossless codec */
    NAME_UNSURE    /* only the content tells */
};

/* By the extension, in any letter case. */
enum name_kind cf_name_kind(const char *path);

/* Whether it is a mirror's record, or an output that is not finished. */
bool cf_name_is_our_own(const char *path);

/* How much of a path is its album's folder: all but the name, less a part such as "CD1/". */
size_t cf_album_folder_length(const char *path);

/* Whether Windows takes a name, which has no bar in it, for a device: "CON", or "aux.live". */
bool cf_name_is_reserved(const char *name);

#endif
