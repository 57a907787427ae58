/*
 * libcuflac: a FLAC encoder that searches on a CUDA GPU or on the CPU, with the same result.
 *
 * A count of samples is per channel. Text is UTF-8. The library copies whatever it keeps, and never
 * prints, exits, aborts or installs a signal handler. Loading it starts no thread and touches no
 * driver.
 */
#ifndef CUFLAC_H
#define CUFLAC_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__GNUC__)
#define CUFLAC_API __attribute__((visibility("default")))
#else
#define CUFLAC_API
#endif

/* ---- Status ---- */

typedef int32_t cuflac_status;

enum {
    CUFLAC_OK = 0,
    CUFLAC_ERROR_ARGUMENT = 1,  /* a bad argument or setting, or a sample beyond its depth */
    CUFLAC_ERROR_STATE = 2,     /* a call out of order */
    CUFLAC_ERROR_MEMORY = 3,    /* an allocation failed */
    CUFLAC_ERROR_SYSTEM = 4,    /* a file or a thread could not be had, read or written */
    CUFLAC_ERROR_INPUT = 5,     /* the input is damaged, or FLAC cannot hold it */
    CUFLAC_ERROR_EXISTS = 6,    /* the output exists, and is not to be replaced */
    CUFLAC_ERROR_VERIFY = 7,    /* the output did not decode to the input */
    CUFLAC_ERROR_DEVICE = 8,    /* the GPU was required, and is missing or failed */
    CUFLAC_ERROR_CALLBACK = 9,  /* a callback reported a failure */
    CUFLAC_ERROR_CANCELLED = 10 /* the work was cancelled */
};

/* The library's version, such as "1.0.0". A static string. */
CUFLAC_API const char *cuflac_version(void);

/* A few words on a status. A static string. A handle's own message also has the cause. */
CUFLAC_API const char *cuflac_status_text(cuflac_status status);

/* Reports something that costs no audio. `message` lasts until the callback returns. */
typedef void (*cuflac_warning_callback)(void *user, const char *message);

/* ---- Contexts: the threads, buffers and GPU that any number of encoders share ---- */

typedef struct cuflac_context cuflac_context;

enum {
    CUFLAC_CONTEXT_THREADS = 1, /* threads that encode, 1 to 1024; default: the usable cores */
    CUFLAC_CONTEXT_BACKEND = 2, /* a CUFLAC_BACKEND_ value */
    CUFLAC_CONTEXT_DEVICE = 3   /* the GPU's number; default 0 */
};

enum {
    CUFLAC_BACKEND_AUTO = 0, /* the CPU, joined by the GPU when the work is long enough */
    CUFLAC_BACKEND_CUDA = 1, /* the GPU, or CUFLAC_ERROR_DEVICE */
    CUFLAC_BACKEND_CPU = 2
};

CUFLAC_API cuflac_status cuflac_context_new(cuflac_context **context);
CUFLAC_API void cuflac_context_free(cuflac_context *context);
CUFLAC_API cuflac_status cuflac_context_set(cuflac_context *context, int32_t setting,
                                            int64_t value);
CUFLAC_API cuflac_status cuflac_context_get(cuflac_context *context, int32_t setting,
                                            int64_t *value);
CUFLAC_API cuflac_status cuflac_context_set_warning_callback(cuflac_context *context,
                                                             cuflac_warning_callback callback,
                                                             void *user);

/* Optional: fixes the settings now, and with CUFLAC_BACKEND_CUDA says if the GPU is usable. */
CUFLAC_API cuflac_status cuflac_context_start(cuflac_context *context);
CUFLAC_API const char *cuflac_context_message(const cuflac_context *context);

/* ---- The machine ---- */

enum {
    CUFLAC_DEVICE_MEMORY = 1, /* bytes */
    CUFLAC_DEVICE_CAPABILITY_MAJOR = 2,
    CUFLAC_DEVICE_CAPABILITY_MINOR = 3,
    CUFLAC_DEVICE_CLOCK = 4, /* kHz */
    CUFLAC_DEVICE_MULTIPROCESSORS = 5,
    CUFLAC_DEVICE_THREADS_PER_BLOCK = 6,
    CUFLAC_DEVICE_REGISTERS_PER_BLOCK = 7,
    CUFLAC_DEVICE_SHARED_MEMORY_PER_BLOCK = 8, /* bytes */
    CUFLAC_DEVICE_WARP_SIZE = 9
};

/* With no GPU, the count is 0, the status CUFLAC_ERROR_DEVICE, and the message says why. */
CUFLAC_API cuflac_status cuflac_device_count(cuflac_context *context, int32_t *count);
CUFLAC_API cuflac_status cuflac_device_name(cuflac_context *context, int32_t device, char *name,
                                            size_t size);
CUFLAC_API cuflac_status cuflac_device_get(cuflac_context *context, int32_t device,
                                           int32_t property, int64_t *value);
CUFLAC_API int32_t cuflac_cpu_cores(void);
CUFLAC_API const char *cuflac_cpu_instruction_set(void);

/* ---- Encoders: settings, metadata and one stream at a time ---- */

typedef struct cuflac_encoder cuflac_encoder;

/* The value of a setting that is left to the level or to the stream. */
#define CUFLAC_AUTO (-1)

enum {
    /* The audio. A file brings its own. */
    CUFLAC_CHANNELS = 1,         /* 1 to 8; default 2 */
    CUFLAC_BITS_PER_SAMPLE = 2,  /* 4 to 32; default 16 */
    CUFLAC_SAMPLE_RATE = 3,      /* 1 to 1048575 Hz; default 44100 */
    CUFLAC_TOTAL_SAMPLES = 4,    /* the exact length, which the header states; default 0, unknown */
    CUFLAC_EXPECTED_SAMPLES = 5, /* a guess at an unknown length: sizes seek table and padding */

    /* The search. Those that default to CUFLAC_AUTO follow the level. */
    CUFLAC_LEVEL = 20,               /* 0 to 11; default 8 */
    CUFLAC_LAX = 21,                 /* 1 allows a stream outside the streamable subset */
    CUFLAC_BLOCKING = 22,            /* a CUFLAC_BLOCKING_ value */
    CUFLAC_BLOCK_SIZE = 23,          /* 16 to 65535; turns off the search for block sizes */
    CUFLAC_MAX_LPC_ORDER = 24,       /* 0 to 32 */
    CUFLAC_MIN_PARTITION_ORDER = 25, /* 0 to 15 */
    CUFLAC_MAX_PARTITION_ORDER = 26, /* 0 to 15 */
    CUFLAC_MAX_PRECISION = 27,       /* bits in a coefficient, 5 to 15 */
    CUFLAC_STEREO = 28,              /* a CUFLAC_STEREO_ value */
    CUFLAC_LIMIT_MIN_BITRATE = 29,   /* 1 keeps every frame at a bit a sample or more */

    /* The stream. */
    CUFLAC_VERIFY = 40,            /* default 1 */
    CUFLAC_MD5 = 41,               /* default 1 */
    CUFLAC_LIVE = 42,              /* 1 delivers each frame within the push that completes it */
    CUFLAC_PADDING = 43,           /* bytes; 0 for no padding block; default CUFLAC_AUTO */
    CUFLAC_SEEK_TABLE = 44,        /* 0 for none; default 1 */
    CUFLAC_CUED_SEEK_POINTS = 45,  /* a seek point at each index of the cue sheet; default 1 */
    CUFLAC_OGG = 46,               /* 1 for Ogg FLAC */
    CUFLAC_OGG_SERIAL_NUMBER = 47, /* 0 to 2^32 - 1; default CUFLAC_AUTO */

    /* To be read only: the running stream, or else the last. */
    CUFLAC_SAMPLES_PUSHED = 60,
    CUFLAC_SAMPLES_HELD = 61, /* pushed, and not yet in a delivered frame */
    CUFLAC_LATENCY = 62,      /* the most samples that can be held when a push returns */
    CUFLAC_BYTES_WRITTEN = 63,
    CUFLAC_GPU_FRAMES = 64,
    CUFLAC_CPU_FRAMES = 65
};

enum {
    CUFLAC_BLOCKING_FIXED = 0,
    CUFLAC_BLOCKING_VARIABLE = 1 /* the default from level 9; lets a flush end a block early */
};

enum {
    CUFLAC_STEREO_INDEPENDENT = 0,
    CUFLAC_STEREO_ESTIMATE = 1, /* picks a pair of left, right, mid and side by a quick estimate */
    CUFLAC_STEREO_SEARCH = 2    /* searches all four */
};

/* Samples in memory: signed, right-justified and in the machine's byte order. */
enum {
    CUFLAC_S8 = 1,
    CUFLAC_S16 = 2,
    CUFLAC_S24 = 3, /* three bytes each */
    CUFLAC_S32 = 4
};

/* What a write callback is given. */
enum {
    CUFLAC_DATA_MARKER = 1, /* "fLaC" */
    CUFLAC_DATA_METADATA = 2,
    CUFLAC_DATA_FRAME = 3
};

/* Each returns 0, or anything else to fail the stream. */
typedef int32_t (*cuflac_write_callback)(void *user, const uint8_t *data, size_t size, int32_t kind,
                                         uint32_t samples);
typedef int32_t (*cuflac_seek_callback)(void *user, uint64_t offset);
typedef int32_t (*cuflac_tell_callback)(void *user, uint64_t *offset);

/* Samples delivered, samples in all (0 if unknown) and bytes written. Non-zero cancels. */
typedef int32_t (*cuflac_progress_callback)(void *user, uint64_t samples, uint64_t total,
                                            uint64_t bytes);

/* With a null context, the encoder has one of its own with the default settings. */
CUFLAC_API cuflac_status cuflac_encoder_new(cuflac_context *context, cuflac_encoder **encoder);
CUFLAC_API void cuflac_encoder_free(cuflac_encoder *encoder);
CUFLAC_API const char *cuflac_encoder_message(const cuflac_encoder *encoder);
CUFLAC_API cuflac_status cuflac_encoder_set(cuflac_encoder *encoder, int32_t setting,
                                            int64_t value);
CUFLAC_API cuflac_status cuflac_encoder_get(cuflac_encoder *encoder, int32_t setting,
                                            int64_t *value);
CUFLAC_API cuflac_status cuflac_encoder_set_progress_callback(cuflac_encoder *encoder,
                                                              cuflac_progress_callback callback,
                                                              void *user);

CUFLAC_API cuflac_status cuflac_encoder_add_tag(cuflac_encoder *encoder, const char *name,
                                                const char *value);

/* A null `mime_type` and a zero `width` are read from a PNG, JPEG or GIF image. */
CUFLAC_API cuflac_status cuflac_encoder_add_picture(cuflac_encoder *encoder, uint32_t type,
                                                    const char *mime_type, const char *description,
                                                    uint32_t width, uint32_t height, uint32_t depth,
                                                    uint32_t colors, const void *data, size_t size);

/* The bytes of a cue sheet file, in any common encoding. An error names the line. */
CUFLAC_API cuflac_status cuflac_encoder_set_cue_sheet(cuflac_encoder *encoder, const void *text,
                                                      size_t size);

/* One specification in flac's notation: "X", "44100", "100x" or "9.5s". */
CUFLAC_API cuflac_status cuflac_encoder_add_seek_points(cuflac_encoder *encoder,
                                                        const char *points);
CUFLAC_API cuflac_status cuflac_encoder_add_application(cuflac_encoder *encoder,
                                                        const uint8_t id[4], const void *data,
                                                        size_t size);
CUFLAC_API cuflac_status cuflac_encoder_clear_metadata(cuflac_encoder *encoder);

/* Writes the header. `seek` and `tell` may be null. */
CUFLAC_API cuflac_status cuflac_encoder_start(cuflac_encoder *encoder, cuflac_write_callback write,
                                              cuflac_seek_callback seek, cuflac_tell_callback tell,
                                              void *user);
CUFLAC_API cuflac_status cuflac_encoder_push(cuflac_encoder *encoder, const void *interleaved,
                                             int32_t type, size_t samples);
CUFLAC_API cuflac_status cuflac_encoder_push_planar(cuflac_encoder *encoder,
                                                    const void *const *channels, int32_t type,
                                                    size_t samples);
CUFLAC_API cuflac_status cuflac_encoder_flush(cuflac_encoder *encoder);

/* Ends the stream, failed or not, and leaves the encoder ready for another. */
CUFLAC_API cuflac_status cuflac_encoder_finish(cuflac_encoder *encoder);

/* From any thread. */
CUFLAC_API void cuflac_encoder_cancel(cuflac_encoder *encoder);

#ifdef __cplusplus
}
#endif

#endif
