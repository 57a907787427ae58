/*
 * The module around libavformat and libavcodec, which are too slow to load with every run. It
 * turns bytes into packets and packets into frames. Judging them is left to the library.
 */
#ifndef CUFLAC_FORMATS_LIBAV_MODULE_H
#define CUFLAC_FORMATS_LIBAV_MODULE_H

#include "base/pcm.h"
#include "base/source.h"

#define LIBAV_MODULE "libcuflac-libav"

struct libav_stream {
    const char *codec;  /* libavcodec's name for it */
    struct view setup;  /* the codec's own header, where the container holds one */
    double tick;        /* the container's unit of time in seconds, which may be one sample */
    uint64_t ticks;     /* the length that the stream states, or 0 */
    double seconds;     /* the same, or else the length that the file states, or 0 */
    const char *writer; /* the program that the file names, or empty */
    bool has_ffmpeg_handler, has_ffmpeg_brand; /* the defaults of FFmpeg's MP4 muxer */
    uint32_t chapter_count;
    bool packets_stand_alone; /* so that any decoder can take any packet */
    bool has_video, has_other_streams;

    /* Each read updates these. */
    uint64_t read_to;  /* the offset that the demuxer has reached */
    double first_time; /* the earliest time in the index and the packets, or NaN */
};

struct libav_packet {
    struct view bytes; /* none at the end */
    double time;       /* in seconds, or NaN */
};

struct libav_frame {
    size_t samples;
    struct pcm_format format;
    uint32_t width; /* of a value, whose valid bits are at the top. One byte is unsigned */
    bool is_float, is_planar;
    const void *planes[MAX_CHANNELS];
    int speakers[MAX_CHANNELS]; /* each channel's bit in a WAV mask, or negative */
};

struct libav_demuxer;
struct libav_decoder;

/* Only `decode` may be called on other threads. The other calls report to the source's error. */
struct libav_module {
    const char *version; /* of cuflac. These structures may differ in another */

    /* Sees only the bytes from `start` to `end`. Close the demuxer even if this fails. */
    cuflac_status (*open)(struct source *source, uint64_t start, uint64_t end, const char *name,
                          struct libav_demuxer **demuxer, struct libav_stream *stream);
    void (*close)(struct libav_demuxer *demuxer);

    /* The packet lasts until the next call. */
    cuflac_status (*read)(struct libav_demuxer *demuxer, struct libav_packet *packet);

    /* Read a packet first. Free the decoder even if this fails. */
    cuflac_status (*new_decoder)(struct libav_demuxer *demuxer, struct libav_decoder **decoder);
    void (*free_decoder)(struct libav_decoder *decoder);

    /*
     * Gives the first frame of a new packet, or with a null one the next frame of the last packet.
     * A frame lasts until the next call, and has no samples once the packet is used up.
     */
    cuflac_status (*decode)(struct libav_decoder *decoder, const struct view *packet,
                            struct libav_frame *frame, struct error *error);

    /* Gives a chapter's title, which may be empty, and its start in seconds. */
    const char *(*chapter)(struct libav_demuxer *demuxer, uint32_t index, double *start);

    /* Continues a CRC-32 that starts at 0. */
    uint32_t (*crc32)(uint32_t crc, struct view bytes);
};

#endif
