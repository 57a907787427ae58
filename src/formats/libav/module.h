/*
 * The module around libavformat and libavcodec, which are too slow to load with every run. It
 * turns bytes into packets and packets into frames. Judging them is left to the library.
 */
#ifndef CUFLAC_FORMATS_LIBAV_MODULE_H
#define CUFLAC_FORMATS_LIBAV_MODULE_H

#include "base/pcm.h"
#include "base/source.h"

#define LIBAV_MODULE "libcuflac-libav"

enum {
    LIBAV_PACKET_SLOTS = 64,
    LIBAV_FRAME_SLOTS = 2 * LIBAV_PACKET_SLOTS
};

struct libav_stream {
    const char *codec;  /* libavcodec's name for it */
    struct view setup;  /* the codec's own header, where the container holds one */
    double seconds;     /* the length that the file states, or 0 */
    uint64_t ticks;     /* the same in the container's unit, which may be a sample */
    const char *writer; /* the program that the file names, or empty */
    bool has_ffmpeg_handler, has_ffmpeg_brand; /* the defaults of FFmpeg's MP4 muxer */
    uint32_t chapter_count;
    bool packets_stand_alone; /* so that any decoder can take any packet */
    bool has_video, has_other_streams;
};

struct libav_packet {
    struct view bytes; /* none at the end */
    double time;       /* in seconds, or NaN */
    uint64_t read_to;  /* the offset up to which the demuxer has read */
};

struct libav_frame {
    size_t samples;
    struct pcm_format format;
    uint32_t width; /* of a value, whose valid bits are at the top. One byte is unsigned */
    bool is_float;
    size_t step; /* from one value of a channel to its next */
    const uint8_t *channels[MAX_CHANNELS];
    int speakers[MAX_CHANNELS]; /* each channel's bit in a WAV mask, or negative */
};

struct libav_demuxer;
struct libav_decoder;

/*
 * A decoder holds packets and frames in numbered slots. Each lasts until its slot is used again.
 * Only `decode` may be called on other threads. The other calls report to the source's error.
 */
struct libav_module {
    const char *version; /* of cuflac. These structures may differ in another */

    /* Sees only the bytes from `start` to `end`. Close the demuxer even if this fails. */
    cuflac_status (*open)(struct source *source, uint64_t start, uint64_t end, const char *name,
                          struct libav_demuxer **demuxer, struct libav_stream *stream);
    void (*close)(struct libav_demuxer *demuxer);

    /* Null if memory runs out. Free each decoder before its demuxer. */
    struct libav_decoder *(*new_decoder)(struct libav_demuxer *demuxer);
    void (*free_decoder)(struct libav_decoder *decoder);

    /* Reads the next packet into a slot, or with no demuxer the empty one that ends the stream. */
    cuflac_status (*read)(struct libav_demuxer *demuxer, struct libav_decoder *decoder, size_t slot,
                          struct libav_packet *packet);

    /*
     * Gives the next frame of the current packet, which is that of slot 0 once it has been read.
     * When the packet is used up, it gives no samples, and the next slot's becomes the current one.
     */
    cuflac_status (*decode)(struct libav_decoder *decoder, size_t slot, struct libav_frame *frame,
                            struct error *error);

    /* Gives a chapter's title, which may be empty, and its start in seconds. */
    const char *(*chapter)(struct libav_demuxer *demuxer, uint32_t index, double *start);

    /* Continues a CRC-32 that starts at 0. */
    uint32_t (*crc32)(uint32_t crc, struct view bytes);
};

#endif
