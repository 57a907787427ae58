/* What the name of a file or a folder says about its content. These take names, not paths. */
#ifndef CUFLAC_BASE_NAMES_H
#define CUFLAC_BASE_NAMES_H

#include <stdbool.h>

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
enum name_kind cf_name_kind(const char *name);

/* Whether the file is a mirror's record, or an output that is not finished. */
bool cf_name_is_our_own(const char *name);

/* Whether a folder holds one disc of an album: "CD1", "Disc 2" or "disk_03 - Live". */
bool cf_name_is_disc(const char *name);

#endif
