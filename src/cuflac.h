/*
 * libcuflac: a FLAC encoder and decoder for CUDA GPUs and CPUs. Both give the same bytes.
 *
 * A count of samples is per channel. Text is UTF-8. The library never prints, exits, aborts or
 * installs a signal handler. Loading it starts no thread and touches no driver, so a program may
 * fork after that. In the child, a context that had started returns CUFLAC_ERROR_STATE, and so do
 * its encoders, decoders and batches. Free them and make new ones. A context that had not yet
 * encoded or decoded works in the child, and so does a running CUFLAC_LIVE stream until it is
 * finished.
 *
 * Handles: contexts, encoders, decoders and batches are called handles. Each kind has its own range
 * of numbers for its settings, so a setting that is given to the wrong kind is refused. A "figure"
 * is a value that can only be read, with the same _get function.
 *
 * Ownership: free each handle with its _free function. Nothing else needs to be freed. The
 * library copies whatever it keeps, so an argument need only last for the call. The only
 * exceptions are the bytes that are given to cuflac_decoder_open_memory, and the encoder that is
 * given to cuflac_batch_new.
 *
 * Threads: a context serves any number of threads at once. An encoder or a decoder is used by one
 * thread at a time, and its callbacks run on that thread, within the call. Any thread may cancel
 * one.
 *
 * Errors: a call that fails returns a status, and its handle's _message and _cause functions say
 * why. CUFLAC_OK is 0, so calls can be chained with ||. Any call may return CUFLAC_ERROR_ARGUMENT
 * for a null pointer that it does not allow, and CUFLAC_ERROR_MEMORY. A function's comment names
 * the other statuses that it may return.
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

/* The version of this header. cuflac_version gives that of the library which was loaded. */
#define CUFLAC_VERSION_MAJOR 1
#define CUFLAC_VERSION_MINOR 2
#define CUFLAC_VERSION_PATCH 0

/* ---- Status ---- */

typedef int32_t cuflac_status;

enum {
    CUFLAC_OK = 0,
    CUFLAC_ERROR_ARGUMENT = 1,   /* a bad argument or setting, or a sample beyond its depth */
    CUFLAC_ERROR_STATE = 2,      /* a call out of order */
    CUFLAC_ERROR_MEMORY = 3,     /* an allocation failed */
    CUFLAC_ERROR_SYSTEM = 4,     /* the system failed an operation on a file or a thread */
    CUFLAC_ERROR_INPUT = 5,      /* the input is damaged, or FLAC cannot hold it */
    CUFLAC_ERROR_EXISTS = 6,     /* the output exists, and is not to be replaced */
    CUFLAC_ERROR_VERIFY = 7,     /* the output did not decode to the input */
    CUFLAC_ERROR_DEVICE = 8,     /* the GPU was required, and is missing or failed */
    CUFLAC_ERROR_CALLBACK = 9,   /* a callback reported a failure */
    CUFLAC_ERROR_CANCELLED = 10, /* the work was cancelled */
    CUFLAC_ERROR_NO_ROOM = 11    /* the output does not fit in the memory that was given */
};

/*
 * Identifies some failures and warnings, so that a program can give advice in its own terms. The
 * comment on each code names the setting or the step that helps. Later versions add codes.
 */
typedef int32_t cuflac_cause;

enum {
    CUFLAC_CAUSE_OTHER = 0,              /* see the message */
    CUFLAC_CAUSE_NO_THREAD = 1,          /* set CUFLAC_CONTEXT_THREADS to 1 */
    CUFLAC_CAUSE_OUTSIDE_SUBSET = 2,     /* CUFLAC_LAX */
    CUFLAC_CAUSE_TOO_MANY_FRAMES = 3,    /* CUFLAC_BLOCKING_FIXED, or larger blocks */
    CUFLAC_CAUSE_LONG_FOR_FFMPEG = 4,    /* CUFLAC_BLOCKING_FIXED */
    CUFLAC_CAUSE_UNKNOWN_FORMAT = 5,     /* CUFLAC_BATCH_RAW_INPUT, if it is PCM with no header */
    CUFLAC_CAUSE_SAMPLE_RATE = 6,        /* FLAC cannot hold the rate that the file states */
    CUFLAC_CAUSE_SAMPLE_TOO_LARGE = 7,   /* a larger CUFLAC_BITS_PER_SAMPLE, for raw input */
    CUFLAC_CAUSE_WRONG_LENGTH = 8,       /* CUFLAC_BATCH_IGNORE_CHUNK_SIZES */
    CUFLAC_CAUSE_DAMAGED_FLAC = 9,       /* CUFLAC_BATCH_DECODE_THROUGH_ERRORS */
    CUFLAC_CAUSE_CONTAINER_FULL = 10,    /* CUFLAC_CONTAINER_RF64 or CUFLAC_CONTAINER_WAVE64 */
    CUFLAC_CAUSE_OUTPUT_IS_INPUT = 11,   /* CUFLAC_OPERATION_RECOMPRESS, or another output */
    CUFLAC_CAUSE_CHUNKS_LOST = 12,       /* CUFLAC_BATCH_FOREIGN_METADATA */
    CUFLAC_CAUSE_EXTRA_DATA = 13,        /* CUFLAC_BATCH_DISCARD_METADATA */
    CUFLAC_CAUSE_NOT_RAW = 14,           /* it has a header: use CUFLAC_RAW_NEVER */
    CUFLAC_CAUSE_CHAINED_STREAM = 15,    /* CUFLAC_BATCH_CHAINED_STREAMS */
    CUFLAC_CAUSE_CHARSET = 16,           /* cuflac_encoder_set_charset */
    CUFLAC_CAUSE_PARTIAL_RECORDING = 17, /* the message names a file with the audio so far */
    CUFLAC_CAUSE_FLOAT = 18,             /* CUFLAC_BATCH_EXACT_FLOAT */
    CUFLAC_CAUSE_LOSSY = 19,             /* lossy audio: keep the file as it is */
    CUFLAC_CAUSE_NOT_AUDIO = 20,         /* a container with video, or with no audio: keep it */
    CUFLAC_CAUSE_NO_MODULE = 21,         /* install the module that reads the other codecs */
    CUFLAC_CAUSE_UNSUPPORTED = 22,       /* valid audio that cannot be encoded exactly: keep it */
    CUFLAC_CAUSE_CHANNEL_ORDER = 23,     /* CUFLAC_BATCH_CHANNEL_MAP of 0 or 2 */
    CUFLAC_CAUSE_OTHER_FORMAT = 24       /* text or an unknown format, and not raw PCM either */
};

/* The library's version, such as "1.2.0". A static string. */
CUFLAC_API const char *cuflac_version(void);

/* A short, static description of a status. A handle's own message also gives the cause. */
CUFLAC_API const char *cuflac_status_text(cuflac_status status);

/* Reports a problem that does not stop the work. `message` lasts until the callback returns. */
typedef void (*cuflac_warning_callback)(void *user, const char *message);

/* ---- Contexts: the threads, buffers and GPU that any number of encoders share ---- */

typedef struct cuflac_context cuflac_context;

enum {
    CUFLAC_CONTEXT_THREADS = 1001, /* threads that encode, 1 to 1024; default: usable cores */
    CUFLAC_CONTEXT_BACKEND = 1002, /* a CUFLAC_BACKEND_ value */
    CUFLAC_CONTEXT_DEVICE = 1003   /* the GPU's number; default 0 */
};

enum {
    CUFLAC_BACKEND_AUTO = 0, /* the CPU, joined by the GPU when the work is long enough */
    CUFLAC_BACKEND_CUDA = 1, /* the GPU, or CUFLAC_ERROR_DEVICE */
    CUFLAC_BACKEND_CPU = 2
};

/* Threads and the GPU start only when there is work. On failure `*context` is null. */
CUFLAC_API cuflac_status cuflac_context_new(cuflac_context **context);

/*
 * Null is allowed. If encoders or decoders still use the context, it is freed with the last one.
 *
 * That frees its threads and all that it allocated on a GPU. CUDA keeps its own part until the
 * process exits: the driver and its threads, the kernels, and the device's primary context with
 * the GPU memory that this takes. The library never resets a device, since others may share it.
 *
 * A fault in a kernel, whether ours or another library's, is permanent: CUDA then fails every call
 * on that device in the whole process, and a new context does not help. CUFLAC_BACKEND_AUTO goes on
 * with the CPU, and loses nothing. CUFLAC_BACKEND_CUDA fails until the process starts again.
 */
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
 * The callback gets problems that do not stop the work, such as a GPU that failed and was replaced
 * by the CPU. It may be null. It runs on any thread, and must not call the library.
 * CUFLAC_ERROR_STATE once the context has started.
 */
CUFLAC_API cuflac_status cuflac_context_set_warning_callback(cuflac_context *context,
                                                             cuflac_warning_callback callback,
                                                             void *user);

/*
 * Starts the context, after which its settings cannot change. The first stream does this by itself,
 * so call it only to learn early whether a required GPU works. With CUFLAC_BACKEND_CUDA it waits
 * for the GPU. If that is unusable it returns CUFLAC_ERROR_DEVICE, and you may choose another back
 * end. Without this call, a long stream begins while the GPU starts, and may fail only later.
 */
CUFLAC_API cuflac_status cuflac_context_start(cuflac_context *context);

/*
 * Why the last failed call on the context failed, or "". The next failure overwrites it, so threads
 * that read it must take turns with such calls. An encoder's failures go to the encoder's message.
 */
CUFLAC_API const char *cuflac_context_message(const cuflac_context *context);
CUFLAC_API cuflac_cause cuflac_context_cause(const cuflac_context *context);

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

/* Writes the name with a terminating null, cut to fit `size` bytes. 256 are always enough. */
CUFLAC_API cuflac_status cuflac_device_name(cuflac_context *context, int32_t device, char *name,
                                            size_t size);

/* `property` is a CUFLAC_DEVICE_ value. */
CUFLAC_API cuflac_status cuflac_device_get(cuflac_context *context, int32_t device,
                                           int32_t property, int64_t *value);

/*
 * Allocates memory on a GPU, for a program that has no CUDA of its own and wants clips there.
 * CUFLAC_ERROR_MEMORY if the GPU has too little. The memory outlasts the context. Freeing waits for
 * the work on that GPU.
 */
CUFLAC_API cuflac_status cuflac_device_alloc(cuflac_context *context, int32_t device, size_t size,
                                             void **memory);
CUFLAC_API void cuflac_device_free(int32_t device, void *memory);

/* Copies into such memory, and returns when the bytes are there. Null `data` stands for zeros. */
CUFLAC_API cuflac_status cuflac_device_upload(cuflac_context *context, int32_t device, void *memory,
                                              const void *data, size_t size);

/* The cores that this process may use, by its affinity and its control group's quota. */
CUFLAC_API int32_t cuflac_cpu_cores(void);

/* The CPU's vector instructions that are in use, such as "AVX2". A static string. */
CUFLAC_API const char *cuflac_cpu_instruction_set(void);

/*
 * The version of libFLAC whose decoder this build runs on a GPU, such as "1.4.2". It is "" if the
 * build has none, and libFLAC verifies only on the CPU. A static string.
 */
CUFLAC_API const char *cuflac_gpu_libflac_version(void);

/* ---- Encoders: settings, metadata and one stream at a time ---- */

typedef struct cuflac_encoder cuflac_encoder;

/* Leaves a setting to the level or the stream. Only settings that default to it accept it. */
#define CUFLAC_AUTO (-1)

/* Add this to a setting's number in a _get call to learn what CUFLAC_AUTO has resolved to. */
enum {
    CUFLAC_IN_USE = 0x10000
};

enum {
    /* The audio's format and length. For an input file, these come from the file. */
    CUFLAC_CHANNELS = 2001,         /* 1 to 8; default 2 */
    CUFLAC_BITS_PER_SAMPLE = 2002,  /* 4 to 32; default 16 */
    CUFLAC_SAMPLE_RATE = 2003,      /* 1 to 1048575 Hz; default 44100 */
    CUFLAC_TOTAL_SAMPLES = 2004,    /* the exact length, for the header; default 0, unknown */
    CUFLAC_EXPECTED_SAMPLES = 2005, /* a guess at an unknown length: spaces the seek points */

    /* The search. Those that default to CUFLAC_AUTO follow the level. */
    CUFLAC_LEVEL = 2020,                 /* 0 to 11; default 8 */
    CUFLAC_LAX = 2021,                   /* 1 allows a stream outside the streamable subset */
    CUFLAC_BLOCKING = 2022,              /* a CUFLAC_BLOCKING_ value */
    CUFLAC_BLOCK_SIZE = 2023,            /* 16 to 65535; turns off the search for block sizes */
    CUFLAC_MAX_LPC_ORDER = 2024,         /* 0 to 32 */
    CUFLAC_MIN_PARTITION_ORDER = 2025,   /* 0 to 15 */
    CUFLAC_MAX_PARTITION_ORDER = 2026,   /* 0 to 15 */
    CUFLAC_MAX_PRECISION = 2027,         /* bits in a coefficient, 5 to 15 */
    CUFLAC_STEREO = 2028,                /* a CUFLAC_STEREO_ value */
    CUFLAC_LIMIT_MIN_BITRATE = 2029,     /* 1 keeps every frame at a bit a sample or more */
    CUFLAC_NO_CONSTANT_SUBFRAMES = 2030, /* 1 rules a kind of subframe out, to test decoders */
    CUFLAC_NO_FIXED_SUBFRAMES = 2031,
    CUFLAC_NO_VERBATIM_SUBFRAMES = 2032, /* one is still used where no other kind can be */

    /* The stream. Switches are 0 or 1, and 0 by default unless they say otherwise. */
    CUFLAC_VERIFY = 2040,            /* decodes each frame before delivering it; default 1 */
    CUFLAC_MD5 = 2041,               /* puts the audio's MD5 in STREAMINFO; default 1 */
    CUFLAC_LIVE = 2042,              /* 1 delivers each frame within the push that completes it */
    CUFLAC_PADDING = 2043,           /* bytes; 0 for no padding block; default CUFLAC_AUTO */
    CUFLAC_SEEK_TABLE = 2044,        /* 0 for none; default 1 */
    CUFLAC_CUED_SEEK_POINTS = 2045,  /* a seek point at each cue sheet index; default 1 */
    CUFLAC_OGG = 2046,               /* 1 for Ogg FLAC */
    CUFLAC_OGG_SERIAL_NUMBER = 2047, /* 0 to 2^32 - 1; default CUFLAC_AUTO */
    CUFLAC_VERIFIER = 2048,          /* which decoder verifies: a CUFLAC_VERIFIER_ value */
    CUFLAC_MAX_LATENCY = 2049,       /* in samples: see cuflac_encoder_push; default CUFLAC_AUTO */

    /* Read-only values. They describe the running stream, or the last one if none is running. */
    CUFLAC_SAMPLES_PUSHED = 2060,
    CUFLAC_SAMPLES_HELD = 2061, /* pushed, and not yet in a delivered frame */
    CUFLAC_LATENCY = 2062,      /* the most samples that can be held when a push returns */
    CUFLAC_BYTES_WRITTEN = 2063,
    CUFLAC_GPU_FRAMES = 2064,
    CUFLAC_CPU_FRAMES = 2065
};

/*
 * The default padding is 8192 bytes. It is 256 for a stated length under 30 seconds, 65536 for one
 * of 20 minutes or more, and none for a live stream without a seek callback. The default serial
 * number is a hash of the header, so set it if you chain Ogg streams whose headers are equal.
 */

enum {
    CUFLAC_BLOCKING_FIXED = 0,
    CUFLAC_BLOCKING_VARIABLE = 1 /* lets a flush end a block; default from level 9, unless live */
};

/* libFLAC always verifies before an input is deleted or replaced. */
enum {
    CUFLAC_VERIFIER_LIBFLAC = 0,
    CUFLAC_VERIFIER_FAST = 1 /* cuflac's own decoder, which lets a GPU pack and verify too */
};

enum {
    CUFLAC_STEREO_INDEPENDENT = 0,
    CUFLAC_STEREO_ESTIMATE = 1, /* picks a pair of left, right, mid and side by a quick estimate */
    CUFLAC_STEREO_SEARCH = 2    /* searches all four */
};

/*
 * The types of samples in memory. They have the machine's byte order and any alignment, and a
 * type's number modulo 16 is its size in bytes. The "depth" is CUFLAC_BITS_PER_SAMPLE. Integers are
 * signed and are never scaled, so 24-bit audio in the low bits of an int32_t is CUFLAC_S32 at a
 * depth of 24.
 *
 * Add CUFLAC_LEFT_JUSTIFIED to an integer type if the audio is in its high bits, as libsndfile has
 * it. The unused low bits must be zero, so this is lossless too.
 *
 * Encoding floats is NOT lossless. Each is multiplied by 2^(depth - 1), rounded to the nearest
 * integer (ties to even, with no dither) and clipped to the depth, so 1.0 becomes the largest
 * sample. NaN is refused, like a sample beyond the depth.
 */
enum {
    CUFLAC_S8 = 1,
    CUFLAC_S16 = 2,
    CUFLAC_S24 = 3, /* three bytes each */
    CUFLAC_S32 = 4,
    CUFLAC_LEFT_JUSTIFIED = 16,
    CUFLAC_F32 = 36,
    CUFLAC_F64 = 40
};

/* What one write holds. In Ogg FLAC it is a page: of metadata, or of frames. */
enum {
    CUFLAC_DATA_MARKER = 1,   /* "fLaC" */
    CUFLAC_DATA_METADATA = 2, /* one block; STREAMINFO is the first */
    CUFLAC_DATA_FRAME = 3     /* one frame */
};

/*
 * Each returns 0, or anything else to fail the stream with CUFLAC_ERROR_CALLBACK. A callback may
 * call its encoder's _get, _message and _cancel functions, and must never call _free.
 *
 * `data` lasts until the write returns. `samples` counts those in the frames that end in this
 * write, and is 0 for the header. An offset is in bytes, from the start of the output.
 */
typedef int32_t (*cuflac_write_callback)(void *user, const uint8_t *data, size_t size, int32_t kind,
                                         uint32_t samples);
typedef int32_t (*cuflac_seek_callback)(void *user, uint64_t offset);
typedef int32_t (*cuflac_tell_callback)(void *user, uint64_t *offset);

/* Gets the samples written, their total (0 if unknown) and the bytes written. Non-zero cancels. */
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
CUFLAC_API cuflac_cause cuflac_encoder_cause(const cuflac_encoder *encoder);

/*
 * Reads a setting or a figure, also during a stream. CUFLAC_ERROR_ARGUMENT for an unknown one.
 *
 * With CUFLAC_IN_USE it gives the value that replaces CUFLAC_AUTO in the running stream or, if none
 * is running, in the next one. That fails if the settings conflict. For variable blocks, the block
 * size is the largest. The serial number and the padding that is still free are known only while a
 * stream runs.
 */
CUFLAC_API cuflac_status cuflac_encoder_get(cuflac_encoder *encoder, int32_t setting,
                                            int64_t *value);

/*
 * -- Between streams --
 *
 * Settings and metadata hold for every later stream. Each of these calls returns CUFLAC_ERROR_STATE
 * while a stream runs, and CUFLAC_ERROR_ARGUMENT for what it cannot accept. A call that fails
 * changes nothing.
 */

/* Checks the value's range. Conflicts between settings are found when a stream starts. */
CUFLAC_API cuflac_status cuflac_encoder_set(cuflac_encoder *encoder, int32_t setting,
                                            int64_t value);

/* The callback is called after frames have been written. It may be null. */
CUFLAC_API cuflac_status cuflac_encoder_set_progress_callback(cuflac_encoder *encoder,
                                                              cuflac_progress_callback callback,
                                                              void *user);

/*
 * A name is ASCII from space to '}', without '=', and may repeat. The tags share 16 MiB.
 *
 * This may also be called during a stream that has a seek callback and is not in Ogg. The tag is
 * then for that stream alone, and is written when it finishes. It uses up padding: 5 bytes more
 * than its name and value. If too little is left the call returns CUFLAC_ERROR_ARGUMENT, and the
 * stream goes on without the tag.
 */
CUFLAC_API cuflac_status cuflac_encoder_add_tag(cuflac_encoder *encoder, const char *name,
                                                const char *value);

/*
 * Sets the encoding of text that declares none and is not valid UTF-8. The names are iconv's, such
 * as "CP1251" or "SHIFT_JIS". It applies to the text files in later calls, and to the tags in input
 * files. A byte order mark declares an encoding. Null restores the default: the locale's encoding
 * for a text file (on Windows the ANSI code page), and Windows-1252 for a tag whose format says
 * Latin-1.
 */
CUFLAC_API cuflac_status cuflac_encoder_set_charset(cuflac_encoder *encoder, const char *charset);

/* Adds a tag whose value is the content of a text file. An error names the line at fault. */
CUFLAC_API cuflac_status cuflac_encoder_add_tag_from_text(cuflac_encoder *encoder, const char *name,
                                                          const void *text, size_t size);

/*
 * `type` is from 0 to 20, as in ID3v2: 3 is the front cover. `description` may be null. If
 * `mime_type` is null, it is read from the image, which must then be a PNG, JPEG or GIF. If `width`
 * is zero, the width, height, depth and colors are read from it. The picture must fit in 16 MiB.
 */
CUFLAC_API cuflac_status cuflac_encoder_add_picture(cuflac_encoder *encoder, uint32_t type,
                                                    const char *mime_type, const char *description,
                                                    uint32_t width, uint32_t height, uint32_t depth,
                                                    uint32_t colors, const void *data, size_t size);

/*
 * Embeds a cue sheet, given the content of its file. An error names the line. The times are checked
 * against the audio when a stream starts, and that stream needs CUFLAC_TOTAL_SAMPLES or a seek
 * callback.
 */
CUFLAC_API cuflac_status cuflac_encoder_set_cue_sheet(cuflac_encoder *encoder, const void *text,
                                                      size_t size);

/*
 * One specification in flac's notation: "44100" for a sample, "100x" for evenly spaced points,
 * "9.5s" for an interval, or "X" for a placeholder. If none is added, "10s" is used.
 *
 * If the length is unknown, the points spread out as the stream grows. The default table then takes
 * up to half of the default padding. If you set the padding or ask for an interval, the table is
 * sized for CUFLAC_EXPECTED_SAMPLES, or else for 128 points. With a padding of 0 and no expected
 * length, there is no default table.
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
 * STREAMINFO and the seek table are completed at the end. Without it, the stream has no MD5, no
 * range of frame sizes and no seek points. `tell` says where in the output the stream starts, which
 * is otherwise at 0.
 *
 * The write callback gets "fLaC", then each metadata block, and then each frame. STREAMINFO has the
 * length only with `seek` or CUFLAC_TOTAL_SAMPLES, and a length of 2^36 or more is stored as
 * unknown. Ogg FLAC never has a seek table.
 *
 * CUFLAC_ERROR_STATE if a stream is running, and CUFLAC_ERROR_ARGUMENT if the settings or the
 * metadata conflict. It may also fail as a push does. After a failure there is nothing to finish.
 */
CUFLAC_API cuflac_status cuflac_encoder_start(cuflac_encoder *encoder, cuflac_write_callback write,
                                              cuflac_seek_callback seek, cuflac_tell_callback tell,
                                              void *user);

/*
 * Takes any number of samples of one of the types above, and delivers the frames that are ready,
 * which means that it gives them to the write callback. How the audio is cut into pushes has no
 * effect on the bytes.
 *
 * The call waits for frames only if the encoder would otherwise hold more than CUFLAC_LATENCY
 * samples. By default that is as many as the context has memory for, which grows if a GPU joins.
 * Ogg also holds an unfinished page. CUFLAC_MAX_LATENCY limits the total, and can be as low as one
 * sample less than a block. It changes the bytes in two ways only: each frame gets its own Ogg
 * page, and from level 9 a limit under 262144 samples turns off the search for block sizes.
 * CUFLAC_LIVE does both too. A live stream is encoded on the calling thread, and allocates nothing
 * after its start.
 *
 * Two errors leave the stream as it was: CUFLAC_ERROR_STATE, if no stream is running or the call
 * comes from a callback, and CUFLAC_ERROR_ARGUMENT for a null pointer or an unknown type.
 *
 * Any other error fails the stream, and each call returns it again until cuflac_encoder_finish.
 * Those are CUFLAC_ERROR_ARGUMENT, for a sample beyond the depth or beyond CUFLAC_TOTAL_SAMPLES,
 * and _CALLBACK, _CANCELLED, _VERIFY, _DEVICE, _SYSTEM and _MEMORY.
 */
CUFLAC_API cuflac_status cuflac_encoder_push(cuflac_encoder *encoder, const void *interleaved,
                                             int32_t type, size_t samples);

/* The same, from one array for each channel. */
CUFLAC_API cuflac_status cuflac_encoder_push_planar(cuflac_encoder *encoder,
                                                    const void *const *channels, int32_t type,
                                                    size_t samples);

/*
 * Delivers every whole block now. The rest is delivered too if it completes CUFLAC_TOTAL_SAMPLES,
 * or if blocks are variable and it has 16 samples or more. Some hardware players fail on variable
 * blocks. The stream goes on. Fails as a push does.
 */
CUFLAC_API cuflac_status cuflac_encoder_flush(cuflac_encoder *encoder);

/*
 * Delivers what is left. With a seek callback, it then writes the changed start of the header again
 * and seeks back to the end. Only CUFLAC_OK means that the output is complete. Fails as a push
 * does, and with CUFLAC_ERROR_ARGUMENT if fewer than CUFLAC_TOTAL_SAMPLES were pushed.
 *
 * Ends the stream, failed or not, and leaves the encoder ready for another. To abandon a stream,
 * cancel it and then finish it.
 */
CUFLAC_API cuflac_status cuflac_encoder_finish(cuflac_encoder *encoder);

/*
 * May be called from any thread, or a signal handler. The running stream soon fails with
 * CUFLAC_ERROR_CANCELLED. If none is running, the next start fails instead, unless
 * cuflac_encoder_finish is called before it.
 */
CUFLAC_API void cuflac_encoder_cancel(cuflac_encoder *encoder);

/* ---- Decoders: one stream at a time, of FLAC or Ogg FLAC ---- */

typedef struct cuflac_decoder cuflac_decoder;

enum {
    /*
     * The most samples that are decoded ahead of the reads. The first read after an open or a seek
     * takes only the frames that it needs, and later ones get further ahead: gradually from a
     * callback or a pipe, which may be slow. The default, CUFLAC_AUTO, is enough to keep the
     * threads busy. With 0 a frame is given as soon as its last byte has come, which suits a live
     * source.
     */
    CUFLAC_DECODER_READ_AHEAD = 4001,
    CUFLAC_DECODER_THROUGH_ERRORS = 4002, /* 1: lost audio is silence, with a warning */

    /*
     * 1 reads Ogg FLAC streams in a row as one. With either value, a seek in such a chain is right
     * only if its streams have different serial numbers, as RFC 3533 requires.
     */
    CUFLAC_DECODER_CHAINED_STREAMS = 4003,

    /* Figures, which can only be read. They are 0 while no stream is open. */
    CUFLAC_DECODER_CHANNELS = 4020,
    CUFLAC_DECODER_BITS_PER_SAMPLE = 4021,
    CUFLAC_DECODER_SAMPLE_RATE = 4022,
    CUFLAC_DECODER_TOTAL_SAMPLES = 4023, /* as the header states it, or 0 if it is unknown */
    CUFLAC_DECODER_CHANNEL_MASK = 4024,  /* the speakers, as in WAV */
    CUFLAC_DECODER_POSITION = 4025,      /* the number of the next sample to be read */

    /*
     * After a read or a seek has failed with CUFLAC_CAUSE_DAMAGED_FLAC: the first sample of the
     * next good frame, or the end of the audio if there is none. Seek to it to continue, which
     * works even if the input cannot seek. At any other time it is the position.
     */
    CUFLAC_DECODER_NEXT_GOOD_SAMPLE = 4026
};

/*
 * Waits for at least one byte, and gives up to `size`. A count of 0 is the end. Returns 0, or
 * anything else for CUFLAC_ERROR_CALLBACK. Of its decoder's functions, it may call only _get and
 * _message.
 */
typedef int32_t (*cuflac_read_callback)(void *user, uint8_t *data, size_t size, size_t *count);

/* These work like an encoder's. A setting may change at any time, and applies at the next open. */
CUFLAC_API cuflac_status cuflac_decoder_new(cuflac_context *context, cuflac_decoder **decoder);
CUFLAC_API void cuflac_decoder_free(cuflac_decoder *decoder);
CUFLAC_API const char *cuflac_decoder_message(const cuflac_decoder *decoder);
CUFLAC_API cuflac_cause cuflac_decoder_cause(const cuflac_decoder *decoder);
CUFLAC_API cuflac_status cuflac_decoder_set(cuflac_decoder *decoder, int32_t setting,
                                            int64_t value);
CUFLAC_API cuflac_status cuflac_decoder_get(cuflac_decoder *decoder, int32_t setting,
                                            int64_t *value);

/*
 * Each of these three closes any open stream and reads a new one's metadata, which starts no
 * thread. The status is CUFLAC_ERROR_INPUT if that is damaged or not FLAC, _SYSTEM for a file that
 * cannot be read, or _CALLBACK. After a failure no stream is open. The path "-" is standard input.
 */
CUFLAC_API cuflac_status cuflac_decoder_open_file(cuflac_decoder *decoder, const char *path);

/* The bytes are not copied: they must last until the stream is closed. */
CUFLAC_API cuflac_status cuflac_decoder_open_memory(cuflac_decoder *decoder, const void *data,
                                                    size_t size);

/*
 * `seek` may be null. If it is given, the input must be at offset 0, and `size` is its length in
 * bytes.
 */
CUFLAC_API cuflac_status cuflac_decoder_open(cuflac_decoder *decoder, cuflac_read_callback read,
                                             cuflac_seek_callback seek, uint64_t size, void *user);

/* Releases the open stream's input and metadata, if any. Opening or freeing does that too. */
CUFLAC_API cuflac_status cuflac_decoder_close(cuflac_decoder *decoder);

/*
 * The audio's MD5 as the stream states it, in 32 hexadecimal digits, or null if it states none.
 * This and the metadata below last until the stream is closed.
 */
CUFLAC_API const char *cuflac_decoder_md5(const cuflac_decoder *decoder);

/*
 * A tag as "NAME=value". `index` counts from 0, and the result is null behind the last tag. The
 * text is as the file has it, so it may not be valid UTF-8.
 */
CUFLAC_API const char *cuflac_decoder_tag(const cuflac_decoder *decoder, size_t index);

/*
 * A picture's bytes, or null behind the last picture. The pointers for its details may be null. If
 * the input can seek, a picture is read when it is first asked for. If that fails, the result is
 * null too, and the decoder's message says why. Otherwise this call empties the message.
 */
CUFLAC_API const void *cuflac_decoder_picture(const cuflac_decoder *decoder, size_t index,
                                              size_t *size, uint32_t *type, const char **mime_type,
                                              const char **description);

enum {
    CUFLAC_TRACK_PRE_EMPHASIS = 1,
    CUFLAC_TRACK_NOT_AUDIO = 2
};

/*
 * An index point of the cue sheet. The result is its track's ISRC or "", and null behind the last
 * point. The pointers for its details may be null. `number` is 1 where a track starts, and 0 for
 * the gap before it. `flags` has the track's CUFLAC_TRACK_ values.
 */
CUFLAC_API const char *cuflac_decoder_cue_index(const cuflac_decoder *decoder, size_t index,
                                                uint32_t *track, uint32_t *number, uint64_t *sample,
                                                uint32_t *flags);

/*
 * Gives `capacity` samples, and fewer only at the end or with a failure. `*samples` counts them in
 * either case. The stream's length is checked only by a read that asks for more than is left. So is
 * its MD5, unless a seek has skipped frames. Floats are the samples divided by 2^(depth - 1), which
 * CUFLAC_F32 rounds only above 25 bits.
 *
 * CUFLAC_ERROR_STATE if no stream is open, and CUFLAC_ERROR_ARGUMENT for a type with fewer bits
 * than the depth. Damage is CUFLAC_ERROR_INPUT, after the samples before it. Once the stream has
 * failed for any reason, each read returns that failure until a seek succeeds.
 */
CUFLAC_API cuflac_status cuflac_decoder_read(cuflac_decoder *decoder, void *interleaved,
                                             int32_t type, size_t capacity, size_t *samples);

/*
 * Makes `sample` the next to be read. An input that can seek is searched by bisection, and any
 * other is decoded up to there. Damage fails the seek only if it has destroyed that sample.
 *
 * CUFLAC_ERROR_ARGUMENT, which changes nothing, for a sample beyond the stated length, or for going
 * back in an input that cannot seek. Otherwise it fails as a read does.
 */
CUFLAC_API cuflac_status cuflac_decoder_seek(cuflac_decoder *decoder, uint64_t sample);

/*
 * May be called from any thread, or a signal handler. The read in progress, or else the next one,
 * soon fails with CUFLAC_ERROR_CANCELLED. This also stops the decoding calls below. It does not
 * interrupt a wait for input.
 */
CUFLAC_API void cuflac_decoder_cancel(cuflac_decoder *decoder);

/* ---- From memory to memory ---- */

/*
 * Gives a capacity that is always enough for cuflac_encode_memory to encode so many samples, with
 * the encoder's present settings and metadata. Fails as cuflac_encoder_start does.
 */
CUFLAC_API cuflac_status cuflac_encoder_bound(cuflac_encoder *encoder, size_t samples,
                                              size_t *size);

/*
 * Makes a whole stream, as a start with a seek callback, one push and a finish would, and fails as
 * they do. `samples` takes the place of CUFLAC_TOTAL_SAMPLES. CUFLAC_ERROR_NO_ROOM if the stream
 * needs more than `capacity` bytes. After a failure `*size` is 0.
 */
CUFLAC_API cuflac_status cuflac_encode_memory(cuflac_encoder *encoder, const void *interleaved,
                                              int32_t type, size_t samples, void *flac,
                                              size_t capacity, size_t *size);

/*
 * Opens a stream, reads all of it and closes it, and fails as those calls do. CUFLAC_ERROR_NO_ROOM
 * if the audio needs more than `capacity`, which is in BYTES. That comes before any decoding if the
 * stream states its length. The decoder keeps the figures, tags and pictures, so a call with a
 * capacity of 0 tells how much is needed.
 */
CUFLAC_API cuflac_status cuflac_decode_memory(cuflac_decoder *decoder, const void *flac,
                                              size_t size, void *interleaved, int32_t type,
                                              size_t capacity, size_t *samples);

/*
 * One of many streams in memory. Fill it with zeros first: later versions add fields at the end,
 * and zero in those will keep the present behaviour.
 */
typedef struct cuflac_clip {
    void *pcm, *flac; /* interleaved samples, and their stream: one is read and the other written */
    size_t capacity;  /* the bytes of the one that is written */
    size_t flac_size; /* given for decoding, and set by encoding */
    size_t samples;   /* this and the format are given for encoding, and set by decoding */
    int32_t channels, bits_per_sample, sample_rate;
    int32_t type; /* of the samples in `pcm` */

    /* The result. */
    cuflac_status status;
    cuflac_cause cause;
    char message[256];

    /*
     * With 1, `pcm` is in the memory of the context's GPU, which then does the clip's work. The
     * call first waits for `cuda_stream`, a cudaStream_t, and `pcm` is no longer in use when it
     * returns. Both must belong to the GPU's primary context, as with the CUDA runtime. The
     * thread's current device and context stay as they were.
     *
     * The host gets a copy only for the MD5, or for libFLAC: as the verifier, or to decode a stream
     * that is damaged or of unknown length. If the GPU fails, so does the clip.
     */
    int32_t on_gpu;
    void *cuda_stream;

    /* Only for encoding from a GPU, or null: bytes to the next sample, then to the next channel. */
    const int64_t *strides;

    void *user; /* the caller's own */

    /*
     * Only for encoding, or null: tags to add to the encoder's. They are a name, its value, the
     * next name and so on, until a null.
     */
    const char *const *tags;

    /* Only for decoding. For a part, only its frames are read, so the MD5 is not checked. */
    const char *path;  /* a file to read in place of `flac`, or null */
    int64_t start;     /* the part's first sample; a negative one counts from the stated end */
    uint64_t length;   /* the most samples in the part, or 0 for all the rest */
    size_t plane_size; /* bytes from one channel's samples to the next's, or 0 to interleave them */
    int64_t mono;      /* 1 gives the mean of the channels, which needs a CUFLAC_F type */
} cuflac_clip;

/*
 * cuflac_encode_memory or cuflac_decode_memory for each clip, many at a time, with the handle's
 * other settings and metadata. `clip_size` is sizeof(cuflac_clip). A clip that fails does not stop
 * the others. Returns the status of the first that did, and the handle's message has its index.
 * Every clip gets a status, unless the call itself has a bad argument or is out of order.
 *
 * With CUFLAC_ERROR_NO_ROOM, encoding sets `flac_size` to the bound, and decoding sets `samples` to
 * the part's length or 0. So a first call with no capacity quickly tells what to allocate.
 *
 * Cancelling the handle stops the call. An encoder's progress counts the clips that have ended.
 */
CUFLAC_API cuflac_status cuflac_encode_clips(cuflac_encoder *encoder, cuflac_clip *clips,
                                             size_t count, size_t clip_size);
CUFLAC_API cuflac_status cuflac_decode_clips(cuflac_decoder *decoder, cuflac_clip *clips,
                                             size_t count, size_t clip_size);

/* What a clip callback is called for. */
enum {
    CUFLAC_CLIP_NEXT = 1, /* fill in the clip, which is zeros. It is taken only if you return 0 */

    /*
     * A clip that came with no capacity needs its memory now. For encoding, `flac_size` is exact:
     * set `flac` and `capacity`. For decoding, it has its format and `samples`, which is 0 if the
     * stream states no length: set `pcm` and `capacity`, and change `type` if you wish. A clip that
     * gets no memory fails with CUFLAC_ERROR_NO_ROOM.
     */
    CUFLAC_CLIP_ROOM = 2,
    CUFLAC_CLIP_DONE = 3, /* once for each clip that was taken, in any order, with its status */

    /*
     * The clip is null. This comes before the calling thread sleeps or works, and then about ten
     * times a second. An interpreter can look for signals here, and release its lock until the next
     * event.
     */
    CUFLAC_CLIP_WAIT = 4
};

/*
 * Returns 0, or anything else to give no more clips. Of its handle's functions, it may call only
 * _cancel. What a clip points to must last until the clip is done.
 */
typedef int32_t (*cuflac_clip_callback)(void *user, int32_t event, cuflac_clip *clip);

/*
 * These encode or decode any number of clips, which the callback supplies. It runs on the calling
 * thread while other threads work, and is never more than about 1 GiB ahead of them. They return
 * CUFLAC_OK even if clips have failed.
 */
CUFLAC_API cuflac_status cuflac_encode_series(cuflac_encoder *encoder,
                                              cuflac_clip_callback callback, void *user,
                                              size_t clip_size);
CUFLAC_API cuflac_status cuflac_decode_series(cuflac_decoder *decoder,
                                              cuflac_clip_callback callback, void *user,
                                              size_t clip_size);

/*
 * ---- Files ----
 *
 * An input is recognised by its content: WAV, RF64, BW64, Wave64, AIFF, AIFF-C, CAF, AU, FLAC,
 * Ogg FLAC, or another of libsndfile's lossless formats. A module, which is loaded at the first
 * such file, reads ALAC, WavPack, Monkey's Audio, TTA, TAK, Shorten, WMA Lossless, and lossless
 * audio in MP4 and Matroska. An input brings its own format and length, and its tags and pictures
 * join the encoder's.
 *
 * An output gets its name only when it is complete, so a failure leaves nothing behind and any old
 * file whole. A device or a named pipe is written to, not replaced. The path "-" is standard input
 * or standard output. Paths are the system's bytes, and need not be UTF-8.
 *
 * Input from a pipe or a device is called a recording, since it cannot be read again. While it is
 * encoded, NAME.flac is called NAME.partial.flac, and that file is kept after a failure.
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
 * One thread at a time uses a batch, except to cancel. Every callback runs on the thread that
 * called cuflac_batch_run, and may call only the batch's _cancel, _cancel_file, _get and _cause
 * functions. A call that would change the batch returns CUFLAC_ERROR_STATE.
 */

typedef struct cuflac_batch cuflac_batch;

/* Each is 0 or 1, and 0 by default, unless it says otherwise. */
enum {
    CUFLAC_BATCH_OPERATION = 3001, /* a CUFLAC_OPERATION_ value; default CUFLAC_OPERATION_ENCODE */
    CUFLAC_BATCH_DRY_RUN = 3002,   /* checks names and headers, and changes nothing */
    CUFLAC_BATCH_STRICT = 3003,    /* a warning fails its file */
    CUFLAC_BATCH_REQUIRE_SMALLER = 3004, /* a file fails if encoding makes it no smaller */
    CUFLAC_BATCH_COMPARE = 3005,         /* only checks that each output holds its input */

    /* The outputs. */
    CUFLAC_BATCH_REPLACE = 3020,       /* replaces an output that exists */
    CUFLAC_BATCH_SKIP_EXISTING = 3021, /* skips a file whose output exists and is complete */
    CUFLAC_BATCH_MAKE_FOLDERS = 3022,  /* makes the missing folders of an output's path */
    CUFLAC_BATCH_PRESERVE_TIME = 3023, /* an output gets its input's time and mode; default 1 */
    CUFLAC_BATCH_DELETE_INPUT = 3024,  /* once its outputs are synced and read back */
    CUFLAC_BATCH_REPLAY_GAIN = 3025,   /* adds ReplayGain 2 tags; not to Ogg FLAC or a pipe */
    CUFLAC_BATCH_CONTAINER = 3026,     /* what to decode to: a CUFLAC_CONTAINER_ value */
    CUFLAC_BATCH_SPLIT = 3027, /* an input with a cue sheet beside it or inside it becomes tracks */
    CUFLAC_BATCH_FOLDER_COVER = 3028,     /* an output with no picture gets the folder's cover */
    CUFLAC_BATCH_ORPHANS = 3029,          /* a figure: the mirror's files that have no source */
    CUFLAC_BATCH_PRUNE = 3030,            /* deletes those that the mirror made and nobody edited */
    CUFLAC_BATCH_DISCARD_METADATA = 3031, /* deletes an input even if metadata is lost */

    /* The inputs. */
    CUFLAC_BATCH_INPUT_TAGS = 3040,            /* carries tags and pictures over; default 1 */
    CUFLAC_BATCH_FOREIGN_METADATA = 3041,      /* a CUFLAC_FOREIGN_ value */
    CUFLAC_BATCH_IGNORE_CHUNK_SIZES = 3042,    /* the audio runs to the end of the input */
    CUFLAC_BATCH_DECODE_THROUGH_ERRORS = 3043, /* damage in FLAC becomes silence and a warning */
    CUFLAC_BATCH_CHAINED_STREAMS = 3044,       /* reads Ogg FLAC streams in a row as one */
    /*
     * 1, the default, puts the channels in FLAC's order. 0 never reorders them, and decodes with no
     * mask. 2 follows the stated layout even where FFmpeg may have misstated it.
     */
    CUFLAC_BATCH_CHANNEL_MAP = 3045,
    CUFLAC_BATCH_EXACT_FLOAT = 3046, /* takes floats, if each is a whole number at 24 bits */

    /* Raw PCM: of the inputs with CUFLAC_BATCH_RAW_INPUT, or of the outputs when decoding to it. */
    CUFLAC_BATCH_RAW_INPUT = 3060, /* a CUFLAC_RAW_ value; the encoder gives the format */
    CUFLAC_BATCH_RAW_BIG_ENDIAN = 3061,
    CUFLAC_BATCH_RAW_UNSIGNED = 3062,
    CUFLAC_BATCH_RAW_SIZE = 3063 /* bytes to take from a raw input; default 0, all */
};

enum {
    CUFLAC_OPERATION_ENCODE = 0,

    /*
     * Encodes a FLAC file again, in place. The result replaces the file if it is smaller, if it has
     * an MD5 or a length that the file lacked, or if other metadata or another block size was asked
     * for. It is verified and synced first, and keeps the time, mode, owner and extended
     * attributes. A symbolic link, or a file with several hard links or a writer, is skipped with a
     * warning, or fails if changes were asked for.
     */
    CUFLAC_OPERATION_RECOMPRESS = 1,
    CUFLAC_OPERATION_TEST = 2, /* decodes any lossless file, and checks all its checksums */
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

/* The result for one file. It and its strings last until the callback returns. */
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
    CUFLAC_RESULT_SAMPLE_RATE = 9,
    CUFLAC_RESULT_CAUSE = 10,    /* a cuflac_cause: why it failed or was skipped */
    CUFLAC_RESULT_VERIFIER = 11, /* a CUFLAC_VERIFIER_ value, or -1 if it was not verified */
    CUFLAC_RESULT_CHANNELS = 12,
    CUFLAC_RESULT_BITS_PER_SAMPLE = 13,
    CUFLAC_RESULT_COPIED = 14, /* 1 if the output is, or is to be, a copy of the input */
    CUFLAC_RESULT_MOVED = 15   /* 1 if a mirror had it under another name */
};

enum {
    CUFLAC_OUTCOME_DONE = 0,
    CUFLAC_OUTCOME_SKIPPED = 1,
    CUFLAC_OUTCOME_FAILED = 2,
    CUFLAC_OUTCOME_PLANNED = 3 /* in a dry run: it would be tried */
};

/* `field` is a CUFLAC_RESULT_ value. Gives -1 for an unknown one. */
CUFLAC_API int64_t cuflac_result_get(const cuflac_result *result, int32_t field);

/* The file's place in the list, from 0, and its paths. The output may be null. */
CUFLAC_API uint64_t cuflac_result_index(const cuflac_result *result);
CUFLAC_API const char *cuflac_result_input(const cuflac_result *result);
CUFLAC_API const char *cuflac_result_output(const cuflac_result *result);

/* Why the file failed or was skipped, or "". It may quote bytes of a path or of a file. */
CUFLAC_API const char *cuflac_result_message(const cuflac_result *result);

/* A warning about the file, or null behind the last. The warning callback has had each too. */
CUFLAC_API const char *cuflac_result_warning(const cuflac_result *result, size_t index);

/* The audio's MD5 as its FLAC file states it, in 32 hexadecimal digits. Null if it is not known. */
CUFLAC_API const char *cuflac_result_md5(const cuflac_result *result);

/* Once for each file that was begun, in the order in which they end. */
typedef void (*cuflac_batch_result_callback)(void *user, const cuflac_result *result);

/* A problem with one file that does not stop it. The strings last until the callback returns. */
typedef void (*cuflac_batch_warning_callback)(void *user, const char *input, const char *message);

/*
 * About ten times a second: the files that have ended and the input bytes read, each with its
 * total. `total_bytes` is 0 if an input is a pipe. Non-zero cancels.
 */
typedef int32_t (*cuflac_batch_progress_callback)(void *user, uint64_t files, uint64_t total_files,
                                                  uint64_t bytes, uint64_t total_bytes);

/*
 * Called about ten times a second for each file in progress, with its index in the list and the
 * input bytes read so far. `total_bytes` is 0 for a pipe. A short file may end before the first
 * call. Non-zero cancels that file.
 */
typedef int32_t (*cuflac_batch_file_callback)(void *user, uint64_t index, uint64_t bytes,
                                              uint64_t total_bytes);

/*
 * `model` is an encoder that the batch copies for each file. Files are encoded on its context, with
 * the settings and metadata that it has when the batch runs. The caller still owns it. It must
 * outlive the batch, and must not run a stream while the batch runs.
 */
CUFLAC_API cuflac_status cuflac_batch_new(cuflac_encoder *model, cuflac_batch **batch);

/* Null is allowed. */
CUFLAC_API void cuflac_batch_free(cuflac_batch *batch);

/* The cause of the batch's last failure. It lasts until the next call on the batch. */
CUFLAC_API const char *cuflac_batch_message(const cuflac_batch *batch);

/* The code for that cause. Within the warning callback, it is the code for the warning. */
CUFLAC_API cuflac_cause cuflac_batch_cause(const cuflac_batch *batch);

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

/*
 * Takes the part between two indexes of each input's own cue sheet, in place of any other range.
 * "2.1-3.1" runs from index 1 of track 2 up to index 1 of track 3. Either end may be left out.
 * Where an index does not exist, the part grows to the next one that does. An input with no cue
 * sheet fails.
 */
CUFLAC_API cuflac_status cuflac_batch_set_cue_range(cuflac_batch *batch, const char *indexes);

/*
 * Makes the batch keep a mirror, which is a FLAC copy of its files, in `folder`. Null turns that
 * off. An input that FLAC cannot hold is copied with its own extension, and so is a FLAC file that
 * encoding does not improve. Each output's path must start with `folder`, spelt in the same way.
 * The mirror keeps a record of its outputs there. It replaces only its own outputs, when their
 * sources or the settings have changed. CUFLAC_BATCH_REPLACE makes all outputs again, and replaces
 * other files too.
 */
CUFLAC_API cuflac_status cuflac_batch_set_mirror(cuflac_batch *batch, const char *folder);

/* Any of the callbacks may be null. */
CUFLAC_API cuflac_status cuflac_batch_set_callbacks(cuflac_batch *batch,
                                                    cuflac_batch_result_callback result,
                                                    cuflac_batch_warning_callback warning,
                                                    cuflac_batch_progress_callback progress,
                                                    void *user);

/* The callback may be null. */
CUFLAC_API cuflac_status cuflac_batch_set_file_callback(cuflac_batch *batch,
                                                        cuflac_batch_file_callback callback,
                                                        void *user);

/*
 * At the end of a mirror's run, the callback gets each orphan: a file in the mirror that belongs to
 * no input. The result's output is that file, and its input is the source that it had, or null. Its
 * outcome is DONE if it was pruned, PLANNED if it would be, and SKIPPED, with the reason, if it
 * stays.
 */
CUFLAC_API cuflac_status cuflac_batch_set_orphan_callback(cuflac_batch *batch,
                                                          cuflac_batch_result_callback callback,
                                                          void *user);

/*
 * The usual extension of this input's output under the present settings, such as ".flac". A static
 * string. Reads the input's header if its foreign metadata decides.
 */
CUFLAC_API const char *cuflac_batch_extension(const cuflac_batch *batch, const char *input);

/*
 * Adds a file to the list. Testing and recompressing take a null `output`. All else needs one.
 *
 * An `output` that ends with a slash is a folder for tracks, named "NN Title.flac". The input is
 * then a ".cue" file or, with CUFLAC_BATCH_SPLIT, a disc image, which is skipped if it has no cue
 * sheet. With any other `output`, an image's tracks go into that path's folder. Each track has a
 * result of its own, with the image's path and index. A batch never searches folders.
 */
CUFLAC_API cuflac_status cuflac_batch_add(cuflac_batch *batch, const char *input,
                                          const char *output);

/*
 * The same, but the file is skipped if it turns out to hold no lossless audio that FLAC can take.
 */
CUFLAC_API cuflac_status cuflac_batch_add_if_lossless(cuflac_batch *batch, const char *input,
                                                      const char *output);

/*
 * These add a tag or a picture to the file that was added last. CUFLAC_ERROR_STATE if there is
 * none. They replace the model's and the input's tags of that name, and pictures of that type.
 */
CUFLAC_API cuflac_status cuflac_batch_add_tag(cuflac_batch *batch, const char *name,
                                              const char *value);
CUFLAC_API cuflac_status cuflac_batch_add_picture(cuflac_batch *batch, uint32_t type,
                                                  const char *mime_type, const char *description,
                                                  uint32_t width, uint32_t height, uint32_t depth,
                                                  uint32_t colors, const void *data, size_t size);

/*
 * Names a file that another process works on, as when a list is shared out among machines. It is
 * never touched, but a file of this batch fails if the two would clash.
 */
CUFLAC_API cuflac_status cuflac_batch_reserve(cuflac_batch *batch, const char *input,
                                              const char *output);

/* Files added from now on are another album, for ReplayGain. */
CUFLAC_API cuflac_status cuflac_batch_next_album(cuflac_batch *batch);

/*
 * Works through the list, and empties it. A file that fails does not stop the others. Files that
 * share an output, and a file whose output is another's input, fail before anything is written.
 *
 * Returns CUFLAC_OK if no file failed, CUFLAC_ERROR_CANCELLED after a cancellation, and otherwise
 * the status of the first failure. Settings that contradict each other are CUFLAC_ERROR_ARGUMENT,
 * with no file begun.
 */
CUFLAC_API cuflac_status cuflac_batch_run(cuflac_batch *batch);

/*
 * May be called from any thread, but not from a signal handler. It soon ends the run in progress,
 * or else the next one. Files that were under way leave nothing behind, but a recording is finished
 * and kept.
 */
CUFLAC_API void cuflac_batch_cancel(cuflac_batch *batch);

/*
 * The same for the one file at this place in the list, before the run or during it. Unless it is
 * already complete, it fails with CUFLAC_ERROR_CANCELLED, and the others go on. It does not
 * interrupt a wait for a pipe. An index that is not in the list is ignored.
 */
CUFLAC_API void cuflac_batch_cancel_file(cuflac_batch *batch, uint64_t index);

/* ---- Measuring the machine ---- */

/* One figure, for people to read: its name and unit may change between versions. */
typedef void (*cuflac_benchmark_callback)(void *user, const char *name, double value,
                                          const char *unit);

/*
 * Times each stage and back end for a few seconds, on built-in audio, with the settings of the
 * encoder and of its context. The callback runs on the calling thread, and its strings are static.
 * An unusable GPU is a warning, or with CUFLAC_BACKEND_CUDA it is CUFLAC_ERROR_DEVICE.
 * Unlike any other function here, it may change the calling thread's current CUDA device.
 * CUFLAC_ERROR_STATE if a stream is running.
 */
CUFLAC_API cuflac_status cuflac_benchmark(cuflac_encoder *encoder, cuflac_benchmark_callback report,
                                          void *user);

#ifdef __cplusplus
}
#endif

#endif
