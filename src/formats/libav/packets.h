/*
 * A file's packets and their frames, in order. Where the codec's packets stand alone, later ones
 * are decoded meanwhile on the pipeline's threads. That changes no frame, and no failure or its
 * place.
 */
#ifndef CUFLAC_FORMATS_LIBAV_PACKETS_H
#define CUFLAC_FORMATS_LIBAV_PACKETS_H

#include "formats/libav/file.h"

/* Zero at first, but for the first two fields. */
struct packets {
    struct libav_file *file;
    struct libav_demuxer *demuxer;

    bool is_at_end; /* the empty packet has been taken */

    struct run *oldest, *newest, *spare; /* the oldest is the one that is being given out */
    uint32_t run_count;
    size_t frame_size; /* of the first frame, in bytes */
    bool are_all_read;
    uint64_t wavpack_samples;   /* in the packets that have been read */
    cuflac_status read_failure; /* which comes behind the newest run */
    struct error read_error;
};

/* A packet lasts until the next is taken. Not to be called again after the empty one at the end. */
cuflac_status cf_packets_take(struct packets *packets, struct libav_packet *packet);

/* Gives the next frame of that packet, until the next call, and no samples once it is used up. */
cuflac_status cf_packets_decode(struct packets *packets, struct libav_frame *frame);

void cf_packets_close(struct packets *packets);

#endif
