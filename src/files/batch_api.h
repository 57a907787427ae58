/* The part of libcuflac's interface that works on files. Include cuflac.h, not this. */
#ifndef CUFLAC_BATCH_API_H
#define CUFLAC_BATCH_API_H

#include "cuflac.h"

#ifdef __cplusplus
extern "C" {
#endif

/*
 * ---- Files ----
 *
 * An input is recognised by its content: WAV, RF64, BW64, Wave64, AIFF, AIFF-C, CAF, AU, FLAC,
 * Ogg FLAC, or another of libsndfile's lossless formats. It brings its own format and length, and
 * its tags and pictures join the encoder's.
 *
 * An output gets its name only when it is complete, so a failure leaves nothing behind and any old
 * file whole. A device or a named pipe is written to, not replaced. The path "-" is standard input
 * or standard output. Paths are the system's bytes, and need not be UTF-8.
 */

/*
 * Encodes one file on the calling thread, with the encoder's settings, metadata and progress
 * callback. The output replaces any file of its name, and gets the input's time and mode.
 * cuflac_encoder_cancel stops it, and cuflac_encoder_message has the cause of a failure.
 * CUFLAC_ERROR_ARGUMENT if the output is the input; CUFLAC_ERROR_STATE if a stream is running.
 */
CUFLAC_API cuflac_status cuflac_encode_file(cuflac_encoder *encoder, const char *input,
                                            const char *output);

/*
 * ---- Batches: a list of files, worked on many at a time ----
 *
 * One thread at a time uses a batch, except for cuflac_batch_cancel. Every callback runs on the
 * thread that called cuflac_batch_run, where only cuflac_batch_cancel and cuflac_batch_get may be
 * called on the batch: a change is CUFLAC_ERROR_STATE.
 */

typedef struct cuflac_batch cuflac_batch;

/* Each is 0 or 1, and 0 by default, unless it says otherwise. */
enum {
    CUFLAC_BATCH_OPERATION = 1, /* a CUFLAC_OPERATION_ value; default CUFLAC_OPERATION_ENCODE */
    CUFLAC_BATCH_DRY_RUN = 2,   /* checks names and headers, and changes nothing */
    CUFLAC_BATCH_STRICT = 3,    /* a warning fails its file */

    /* The outputs. */
    CUFLAC_BATCH_REPLACE = 20,       /* replaces an output that exists */
    CUFLAC_BATCH_SKIP_EXISTING = 21, /* skips a file whose output exists and is complete */
    CUFLAC_BATCH_MAKE_FOLDERS = 22,  /* makes the missing folders of an output's path */
    CUFLAC_BATCH_PRESERVE_TIME = 23, /* an output gets its input's time and mode; default 1 */
    CUFLAC_BATCH_DELETE_INPUT = 24,  /* once all its audio is in a verified, synced file */
    CUFLAC_BATCH_REPLAY_GAIN = 25,   /* adds ReplayGain 2 tags; not to Ogg FLAC or a pipe */
    CUFLAC_BATCH_CONTAINER = 26,     /* what to decode to: a CUFLAC_CONTAINER_ value */

    /* The inputs. */
    CUFLAC_BATCH_INPUT_TAGS = 40,            /* carries tags and pictures over; default 1 */
    CUFLAC_BATCH_FOREIGN_METADATA = 41,      /* a CUFLAC_FOREIGN_ value */
    CUFLAC_BATCH_IGNORE_CHUNK_SIZES = 42,    /* the audio runs to the end of the input */
    CUFLAC_BATCH_DECODE_THROUGH_ERRORS = 43, /* damage in FLAC is a warning, and becomes silence */

    /* Raw PCM: the inputs' with CUFLAC_BATCH_RAW_INPUT, or the outputs' when decoding to it. */
    CUFLAC_BATCH_RAW_INPUT = 60, /* a CUFLAC_RAW_ value; the format is the model's */
    CUFLAC_BATCH_RAW_BIG_ENDIAN = 61,
    CUFLAC_BATCH_RAW_UNSIGNED = 62,
    CUFLAC_BATCH_RAW_SIZE = 63 /* bytes to take from a raw input; default 0, all */
};

enum {
    CUFLAC_OPERATION_ENCODE = 0,

    /*
     * Encodes a FLAC file again, in place. The result replaces it only if it is smaller, verified
     * and synced, and keeps its time, mode, owner and extended attributes. A symbolic link or a
     * file with several hard links is skipped, with a warning.
     */
    CUFLAC_OPERATION_RECOMPRESS = 1,
    CUFLAC_OPERATION_TEST = 2, /* decodes a FLAC file, checks its MD5, and writes nothing */
    CUFLAC_OPERATION_DECODE = 3
};

enum {
    CUFLAC_CONTAINER_AUTO = 0, /* by the output's extension, then by foreign metadata, or WAV */
    CUFLAC_CONTAINER_WAV = 1,
    CUFLAC_CONTAINER_RF64 = 2,
    CUFLAC_CONTAINER_WAVE64 = 3,
    CUFLAC_CONTAINER_AIFF = 4,
    CUFLAC_CONTAINER_RAW = 5,
    CUFLAC_CONTAINER_LEGACY_WAV = 6,     /* never WAVE_FORMAT_EXTENSIBLE */
    CUFLAC_CONTAINER_EXTENSIBLE_WAV = 7, /* always */
    CUFLAC_CONTAINER_AIFC = 8,
    CUFLAC_CONTAINER_LITTLE_ENDIAN_AIFC = 9
};

/* Whether a container's other chunks are stored when encoding, and restored when decoding. */
enum {
    CUFLAC_FOREIGN_DROP = 0,
    CUFLAC_FOREIGN_KEEP_IF_PRESENT = 1,
    CUFLAC_FOREIGN_KEEP = 2 /* a file that has none fails */
};

enum {
    CUFLAC_RAW_NEVER = 0,
    CUFLAC_RAW_ALWAYS = 1,       /* every byte is audio */
    CUFLAC_RAW_UNLESS_HEADER = 2 /* an input that starts like a known container fails */
};

/* What became of one file. It and its strings last until the callback returns. */
typedef struct cuflac_result cuflac_result;

enum {
    CUFLAC_RESULT_OUTCOME = 1, /* a CUFLAC_OUTCOME_ value */
    CUFLAC_RESULT_STATUS = 2,  /* CUFLAC_OK unless it failed */
    CUFLAC_RESULT_SAMPLES = 3,
    CUFLAC_RESULT_INPUT_BYTES = 4,
    CUFLAC_RESULT_OUTPUT_BYTES = 5,
    CUFLAC_RESULT_VERIFIED = 6, /* 1 if all the audio was compared, or a test passed */
    CUFLAC_RESULT_GPU_FRAMES = 7,
    CUFLAC_RESULT_CPU_FRAMES = 8,
    CUFLAC_RESULT_SAMPLE_RATE = 9
};

enum {
    CUFLAC_OUTCOME_DONE = 0,
    CUFLAC_OUTCOME_SKIPPED = 1,
    CUFLAC_OUTCOME_FAILED = 2,
    CUFLAC_OUTCOME_PLANNED = 3 /* in a dry run: it would be tried */
};

/* One of the CUFLAC_RESULT_ values, or -1 for an unknown one. */
CUFLAC_API int64_t cuflac_result_get(const cuflac_result *result, int32_t field);

/* The file's place in the list, from 0, and its paths as they were added. The output may be null.
 */
CUFLAC_API uint64_t cuflac_result_index(const cuflac_result *result);
CUFLAC_API const char *cuflac_result_input(const cuflac_result *result);
CUFLAC_API const char *cuflac_result_output(const cuflac_result *result);

/* Why the file failed or was skipped, or "". It may quote bytes of a path or of a file. */
CUFLAC_API const char *cuflac_result_message(const cuflac_result *result);

/* Once for each file that was begun, in the order in which they end. */
typedef void (*cuflac_batch_result_callback)(void *user, const cuflac_result *result);

/* Something about one file that costs no audio. The strings last until the callback returns. */
typedef void (*cuflac_batch_warning_callback)(void *user, const char *input, const char *message);

/*
 * About ten times a second: the files that have ended and the input bytes read, each with its
 * total. `total_bytes` is 0 if an input is a pipe. Non-zero cancels.
 */
typedef int32_t (*cuflac_batch_progress_callback)(void *user, uint64_t files, uint64_t total_files,
                                                  uint64_t bytes, uint64_t total_bytes);

/*
 * Files are encoded on the model's context, with the settings and metadata that it has when the
 * batch runs. The model stays the caller's: it must outlive the batch, and be idle during a run.
 */
CUFLAC_API cuflac_status cuflac_batch_new(cuflac_encoder *model, cuflac_batch **batch);

/* Null is allowed. */
CUFLAC_API void cuflac_batch_free(cuflac_batch *batch);

/* The cause of the batch's last failure. It lasts until the next call on the batch. */
CUFLAC_API const char *cuflac_batch_message(const cuflac_batch *batch);

/* CUFLAC_ERROR_ARGUMENT for an unknown setting, or a value outside its range. */
CUFLAC_API cuflac_status cuflac_batch_set(cuflac_batch *batch, int32_t setting, int64_t value);
CUFLAC_API cuflac_status cuflac_batch_get(cuflac_batch *batch, int32_t setting, int64_t *value);

/*
 * Takes only a part of each input, in flac's notation: a count of samples, or "mm:ss.ss". `until`
 * may start with "+", to count from `skip`, or with "-", to count back from the end. Null stands
 * for the start or the end.
 */
CUFLAC_API cuflac_status cuflac_batch_set_range(cuflac_batch *batch, const char *skip,
                                                const char *until);

/* Any of the callbacks may be null. */
CUFLAC_API cuflac_status cuflac_batch_set_callbacks(cuflac_batch *batch,
                                                    cuflac_batch_result_callback result,
                                                    cuflac_batch_warning_callback warning,
                                                    cuflac_batch_progress_callback progress,
                                                    void *user);

/*
 * The usual extension of this input's output under the present settings, such as ".flac". A static
 * string. Reads the input's header if its foreign metadata decides.
 */
CUFLAC_API const char *cuflac_batch_extension(const cuflac_batch *batch, const char *input);

/* Adds a file to the list. `output` is null to test or recompress, and only then. */
CUFLAC_API cuflac_status cuflac_batch_add(cuflac_batch *batch, const char *input,
                                          const char *output);

/* Files added from now on are another album, for ReplayGain. */
CUFLAC_API cuflac_status cuflac_batch_next_album(cuflac_batch *batch);

/*
 * Works through the list, and empties it. A file that fails does not stop the others. Files that
 * have one output, and a file whose output is another's input, fail before anything is written.
 *
 * Returns CUFLAC_OK if no file failed, CUFLAC_ERROR_CANCELLED after a cancellation, and otherwise
 * the status of the first failure. Settings that contradict each other are CUFLAC_ERROR_ARGUMENT,
 * with no file begun.
 */
CUFLAC_API cuflac_status cuflac_batch_run(cuflac_batch *batch);

/*
 * From any thread, but not from a signal handler: soon ends the present run, or else the next.
 * Files that were under way leave nothing behind.
 */
CUFLAC_API void cuflac_batch_cancel(cuflac_batch *batch);

#ifdef __cplusplus
}
#endif

#endif
