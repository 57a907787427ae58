/* The options for reading an input, and what is known about it once it is open. */
#ifndef CUFLAC_FORMATS_INFO_H
#define CUFLAC_FORMATS_INFO_H

#include "base/error.h"
#include "base/pcm.h"
#include "flac/metadata/blocks.h"
#include "formats/storage.h"
#include "os/file.h"

#include <stdatomic.h>
#include <stdbool.h>

enum {
    LOSSES_SIZE = 1024
};

enum container {
    CONTAINER_RAW,
    CONTAINER_WAV,
    CONTAINER_RF64,
    CONTAINER_WAVE64,
    CONTAINER_AIFF,
    CONTAINER_AIFC,
    CONTAINER_FLAC,
    CONTAINER_OGG_FLAC,
    CONTAINER_OTHER /* any that is only read */
};

enum export_variant {
    EXPORT_USUAL,
    EXPORT_LEGACY_WAVE, /* never, or always, WAVE_FORMAT_EXTENSIBLE */
    EXPORT_EXTENSIBLE_WAVE,
    EXPORT_LITTLE_ENDIAN_AIFC
};

enum foreign_mode {
    FOREIGN_DROP = CUFLAC_FOREIGN_DROP,
    FOREIGN_KEEP_IF_PRESENT = CUFLAC_FOREIGN_KEEP_IF_PRESENT,
    FOREIGN_KEEP = CUFLAC_FOREIGN_KEEP /* an error where the container has none to keep */
};

/*
 * Some formats cannot be read in order, so a pipe of one is first copied to a file. `open` supplies
 * that file: empty, and open for reading and writing. The caller keeps it, and closes it after the
 * input. Without `open`, the copy is a temporary file with no name.
 */
struct spooler {
    cuflac_status (*open)(void *user, const char *extension, file_handle *file,
                          struct error *error);
    void *user;
};

struct input_options {
    bool raw; /* there is no header, and the next two fields describe the audio */
    struct pcm_format raw_format;
    struct raw_layout raw_layout;
    bool raw_refuses_headers; /* with `raw`: an input that starts like a container is an error */
    bool may_record; /* a pipe of unknown length gives its samples as soon as they arrive */
    bool ignore_chunk_sizes;
    bool no_tags;
    bool no_channel_map;        /* the channels keep the file's order, whatever their speakers */
    bool trusts_layout;         /* follow the layout, even if FFmpeg may have misstated it */
    bool decode_through_errors; /* FLAC only: damage is a warning, and becomes silence */
    bool chained;               /* Ogg FLAC only: streams in a row are read as one */
    bool exact_float;           /* takes floats that are whole numbers at FLOAT_DEPTH */
    enum foreign_mode foreign;
    const char *charset;   /* of tags that declare none and are not UTF-8, or null */
    bool wants_only_audio; /* so no warning names the metadata that is left out */

    /* Shared by the inputs of a run, so that it warns only once. May be null. */
    atomic_bool *warned_of_latin1;

    /* Decodes in parallel. With none, the caller's thread decodes, and FLAC goes to libFLAC. */
    struct pipeline *pipeline;
    bool by_libflac;   /* libFLAC decodes FLAC, even with a pipeline */
    bool is_read_back; /* we have just encoded it, so wrong block sizes are damage */
    struct warner warner;
    struct spooler spooler;
};

struct input_info {
    enum container container;
    struct pcm_format format;
    uint32_t channel_mask;     /* WAV's, or FLAC's default. 0 for channels with no speakers */
    uint64_t samples;          /* what the header promises, or 0; reading fails if it is untrue */
    uint64_t expected_samples; /* an estimate where the header promises none, or 0 */
    struct blocks blocks; /* to carry over; of a FLAC file, all but STREAMINFO and seek table */
    struct blocks late_blocks; /* found behind the audio of a pipe, once reading has ended */
    bool expects_late_blocks;  /* the header's sizes suggest that there will be some */
    bool is_spooled;           /* the input is a pipe, and all of it has been copied to a file */

    /* What the blocks do not keep. On a pipe, more may turn up until reading has ended. */
    char losses[LOSSES_SIZE];      /* a list of names for a message, or empty */
    bool can_keep_foreign;         /* keeping foreign metadata would save those */
    bool has_latin1_tags;          /* some tags were assumed to be Latin-1, and may be wrong */
    bool lost_tags, lost_pictures; /* because of `no_tags` */

    /* From the STREAMINFO of a FLAC file, and otherwise zero. */
    bool has_md5; /* in a chain, only if every stream so far has one */
    uint8_t md5[16];
    uint32_t min_block, max_block;
};

#endif
