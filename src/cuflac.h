/*
 * libcuflac: a FLAC encoder that searches on a CUDA GPU or on the CPU, with the same result.
 *
 * A count of samples is per channel. Text is UTF-8. The library never prints, exits, aborts or
 * installs a signal handler. Loading it starts no thread and touches no driver, so a program may
 * fork after that. A context that has started, and its encoders, are of no use in a child.
 *
 * Ownership: each _new has its _free. The library copies whatever it keeps, so an argument is the
 * caller's again when the call returns, and it returns nothing else that the caller must free.
 *
 * Threads: a context serves any number of threads at once. An encoder is used by one thread at a
 * time, and its callbacks run on that thread, within the call. Only cancelling is exempt.
 *
 * Errors: a call that fails returns a status, and leaves the cause in its handle's message. Any
 * call may return CUFLAC_ERROR_ARGUMENT for a null pointer that it does not allow, and
 * CUFLAC_ERROR_MEMORY. Each comment names the others.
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

/* Cheap: threads and the GPU start with the first work. On failure `*context` is null. */
CUFLAC_API cuflac_status cuflac_context_new(cuflac_context **context);

/* Null is allowed. Its encoders may be freed later: the context ends with the last of them. */
CUFLAC_API void cuflac_context_free(cuflac_context *context);

/*
 * CUFLAC_ERROR_ARGUMENT for an unknown setting, or a value outside its range. CUFLAC_ERROR_STATE
 * once the context has started.
 */
CUFLAC_API cuflac_status cuflac_context_set(cuflac_context *context, int32_t setting,
                                            int64_t value);

/* CUFLAC_ERROR_ARGUMENT for an unknown setting. */
CUFLAC_API cuflac_status cuflac_context_get(cuflac_context *context, int32_t setting,
                                            int64_t *value);

/*
 * Tells, for one, that the GPU failed and the CPU took over. The callback may be null. It runs on
 * any thread, and must not call the library. CUFLAC_ERROR_STATE once the context has started.
 */
CUFLAC_API cuflac_status cuflac_context_set_warning_callback(cuflac_context *context,
                                                             cuflac_warning_callback callback,
                                                             void *user);

/*
 * Optional, since the first stream does it: fixes the settings. With CUFLAC_BACKEND_CUDA it waits
 * for the GPU, and returns CUFLAC_ERROR_DEVICE if that is unusable. The settings then stay open.
 */
CUFLAC_API cuflac_status cuflac_context_start(cuflac_context *context);

/*
 * The cause of the last failure of a call on the context, or "". It lasts until the next, so
 * threads that make such calls must take turns. An encoder's failures do not touch it.
 */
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

/*
 * These three load the driver, and use the context only for its message. With no GPU, the count is
 * 0, the status CUFLAC_ERROR_DEVICE, and the message says why. Devices are numbered from 0.
 */
CUFLAC_API cuflac_status cuflac_device_count(cuflac_context *context, int32_t *count);

/* Writes a terminated name, cut to fit `size` bytes. 256 hold any. */
CUFLAC_API cuflac_status cuflac_device_name(cuflac_context *context, int32_t device, char *name,
                                            size_t size);

/* `property` is a CUFLAC_DEVICE_ value. */
CUFLAC_API cuflac_status cuflac_device_get(cuflac_context *context, int32_t device,
                                           int32_t property, int64_t *value);

/* The cores that this process may use, by its affinity and its control group's quota. */
CUFLAC_API int32_t cuflac_cpu_cores(void);

/* The routines in use, such as "AVX2". A static string. */
CUFLAC_API const char *cuflac_cpu_instruction_set(void);

/* ---- Encoders: settings, metadata and one stream at a time ---- */

typedef struct cuflac_encoder cuflac_encoder;

/* The value of a setting that is left to the level or to the stream, where that is its default. */
#define CUFLAC_AUTO (-1)

enum {
    /* The audio. A file brings its own. */
    CUFLAC_CHANNELS = 1,         /* 1 to 8; default 2 */
    CUFLAC_BITS_PER_SAMPLE = 2,  /* 4 to 32; default 16 */
    CUFLAC_SAMPLE_RATE = 3,      /* 1 to 1048575 Hz; default 44100 */
    CUFLAC_TOTAL_SAMPLES = 4,    /* the exact length, which the header states; default 0, unknown */
    CUFLAC_EXPECTED_SAMPLES = 5, /* a guess at an unknown length: spaces the seek points */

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

    /* The stream. Switches are 0 or 1, and 0 by default unless they say otherwise. */
    CUFLAC_VERIFY = 40,            /* decodes each frame before it is delivered; default 1 */
    CUFLAC_MD5 = 41,               /* puts the audio's MD5 in STREAMINFO; default 1 */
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
    CUFLAC_BLOCKING_VARIABLE = 1 /* lets a flush end a block; default from level 9, unless live */
};

enum {
    CUFLAC_STEREO_INDEPENDENT = 0,
    CUFLAC_STEREO_ESTIMATE = 1, /* picks a pair of left, right, mid and side by a quick estimate */
    CUFLAC_STEREO_SEARCH = 2    /* searches all four */
};

/*
 * Samples in memory: signed, right-justified, in the machine's byte order and at any alignment. Any
 * type serves any depth, and values are never scaled: 24 bits in 32 are CUFLAC_S32 at depth 24.
 */
enum {
    CUFLAC_S8 = 1,
    CUFLAC_S16 = 2,
    CUFLAC_S24 = 3, /* three bytes each */
    CUFLAC_S32 = 4
};

/* What a write callback is given. In Ogg FLAC it is a page, of the header or of the audio. */
enum {
    CUFLAC_DATA_MARKER = 1,   /* "fLaC" */
    CUFLAC_DATA_METADATA = 2, /* one block; STREAMINFO is the first */
    CUFLAC_DATA_FRAME = 3     /* one frame */
};

/*
 * Each returns 0, or anything else to fail the stream with CUFLAC_ERROR_CALLBACK. Of its encoder's
 * functions, a callback may call _get, _message and _cancel, and must not call _free.
 *
 * `data` lasts until the write returns. `samples` is 0 for the header. An offset is in bytes, from
 * the start of the output.
 */
typedef int32_t (*cuflac_write_callback)(void *user, const uint8_t *data, size_t size, int32_t kind,
                                         uint32_t samples);
typedef int32_t (*cuflac_seek_callback)(void *user, uint64_t offset);
typedef int32_t (*cuflac_tell_callback)(void *user, uint64_t *offset);

/* Samples delivered, samples in all (0 if unknown) and bytes written. Non-zero cancels. */
typedef int32_t (*cuflac_progress_callback)(void *user, uint64_t samples, uint64_t total,
                                            uint64_t bytes);

/*
 * With a null context, the encoder has one of its own with the default settings. On failure
 * `*encoder` is null.
 */
CUFLAC_API cuflac_status cuflac_encoder_new(cuflac_context *context, cuflac_encoder **encoder);

/* Null is allowed. A running stream is dropped, with no more callbacks. */
CUFLAC_API void cuflac_encoder_free(cuflac_encoder *encoder);

/* The cause of the last failure, or "". Never null. It lasts until the next call on the encoder. */
CUFLAC_API const char *cuflac_encoder_message(const cuflac_encoder *encoder);

/* A setting as it was set, or a figure, at any time. CUFLAC_ERROR_ARGUMENT for an unknown one. */
CUFLAC_API cuflac_status cuflac_encoder_get(cuflac_encoder *encoder, int32_t setting,
                                            int64_t *value);

/*
 * -- Between streams --
 *
 * Settings and metadata hold for every later stream. Each of these calls returns CUFLAC_ERROR_STATE
 * while a stream runs, and CUFLAC_ERROR_ARGUMENT for what it cannot accept. A call that fails
 * changes nothing.
 */

/* Checks the value's range. Whether the settings fit together is checked when a stream starts. */
CUFLAC_API cuflac_status cuflac_encoder_set(cuflac_encoder *encoder, int32_t setting,
                                            int64_t value);

/* The callback follows each delivery of frames. It may be null. */
CUFLAC_API cuflac_status cuflac_encoder_set_progress_callback(cuflac_encoder *encoder,
                                                              cuflac_progress_callback callback,
                                                              void *user);

/* A name is ASCII from space to '}', without '=', and may repeat. All tags fit in 16 MiB. */
CUFLAC_API cuflac_status cuflac_encoder_add_tag(cuflac_encoder *encoder, const char *name,
                                                const char *value);

/*
 * The value is the bytes of a text file: UTF-8, UTF-16 or Windows-1252, with or without a BOM. An
 * error names the line that is not text.
 */
CUFLAC_API cuflac_status cuflac_encoder_add_tag_from_text(cuflac_encoder *encoder, const char *name,
                                                          const void *text, size_t size);

/*
 * `type` is from 0 to 20, as in ID3v2: 3 is the front cover. `description` may be null. A null
 * `mime_type` is read from a PNG, JPEG or GIF image, and with a zero `width` so are all four
 * dimensions. The picture fits in 16 MiB.
 */
CUFLAC_API cuflac_status cuflac_encoder_add_picture(cuflac_encoder *encoder, uint32_t type,
                                                    const char *mime_type, const char *description,
                                                    uint32_t width, uint32_t height, uint32_t depth,
                                                    uint32_t colors, const void *data, size_t size);

/*
 * The bytes of a cue sheet file, in the encodings of cuflac_encoder_add_tag_from_text. An error
 * names the line. What depends on the audio is checked when a stream starts, which needs
 * CUFLAC_TOTAL_SAMPLES or a seek callback.
 */
CUFLAC_API cuflac_status cuflac_encoder_set_cue_sheet(cuflac_encoder *encoder, const void *text,
                                                      size_t size);

/*
 * One specification in flac's notation: "44100" for a sample, "100x" for evenly spaced points,
 * "9.5s" for an interval, or "X" for a placeholder. With none, the table is that of "10s".
 */
CUFLAC_API cuflac_status cuflac_encoder_add_seek_points(cuflac_encoder *encoder,
                                                        const char *points);

/* An APPLICATION block, of under 16 MiB. */
CUFLAC_API cuflac_status cuflac_encoder_add_application(cuflac_encoder *encoder,
                                                        const uint8_t id[4], const void *data,
                                                        size_t size);

/* Drops the tags, pictures, cue sheet, seek points and application blocks. */
CUFLAC_API cuflac_status cuflac_encoder_clear_metadata(cuflac_encoder *encoder);

/* -- A stream -- */

/*
 * Starts a stream, and writes its whole header. `seek` and `tell` may be null. With `seek`,
 * STREAMINFO and the seek table are completed at the end; without, the stream has no MD5 and no
 * seek points. `tell` says where in the output the stream starts, which is otherwise at 0.
 *
 * CUFLAC_ERROR_STATE if a stream is running, CUFLAC_ERROR_ARGUMENT if settings or metadata do not
 * fit together, or a failure of those below. After a failure there is nothing to finish.
 */
CUFLAC_API cuflac_status cuflac_encoder_start(cuflac_encoder *encoder, cuflac_write_callback write,
                                              cuflac_seek_callback seek, cuflac_tell_callback tell,
                                              void *user);

/*
 * Takes any number of samples of a CUFLAC_S type, and delivers the frames that are ready. How the
 * audio is cut into pushes has no effect on the bytes.
 *
 * CUFLAC_ERROR_STATE with no stream or from a callback, and CUFLAC_ERROR_ARGUMENT for a null
 * pointer or an unknown type, leave the stream as it was. Anything else fails it, and is returned
 * again by each call up to cuflac_encoder_finish: CUFLAC_ERROR_ARGUMENT for a sample beyond the
 * depth or beyond CUFLAC_TOTAL_SAMPLES, _CALLBACK, _CANCELLED, _VERIFY, _DEVICE, _SYSTEM, _MEMORY.
 */
CUFLAC_API cuflac_status cuflac_encoder_push(cuflac_encoder *encoder, const void *interleaved,
                                             int32_t type, size_t samples);

/* The same, from one array for each channel. */
CUFLAC_API cuflac_status cuflac_encoder_push_planar(cuflac_encoder *encoder,
                                                    const void *const *channels, int32_t type,
                                                    size_t samples);

/*
 * Delivers every whole block now. With CUFLAC_BLOCKING_VARIABLE it also delivers the rest, if that
 * is 16 samples or more. The stream goes on. Fails as a push does.
 */
CUFLAC_API cuflac_status cuflac_encoder_flush(cuflac_encoder *encoder);

/*
 * Delivers what is left. With a seek callback, it then writes the changed start of the header again
 * and seeks back to the end. Only CUFLAC_OK means that the output is complete. Fails as a push
 * does, and with CUFLAC_ERROR_ARGUMENT short of CUFLAC_TOTAL_SAMPLES.
 *
 * Ends the stream, failed or not, and leaves the encoder ready for another.
 */
CUFLAC_API cuflac_status cuflac_encoder_finish(cuflac_encoder *encoder);

/*
 * From any thread, or a signal handler. The running stream soon fails with CUFLAC_ERROR_CANCELLED.
 * With none running the next start does, unless cuflac_encoder_finish is called first.
 */
CUFLAC_API void cuflac_encoder_cancel(cuflac_encoder *encoder);

#ifdef __cplusplus
}
#endif

#include "files/batch_api.h"

#endif
