/*
 * Encodes samples in memory to a complete FLAC file in memory, and prints that.
 *
 *     cc encode_memory.c $(pkg-config --cflags --libs cuflac) -o encode_memory
 *     ./encode_memory >out.flac
 */
#include <cuflac.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    RATE = 48000,
    SAMPLES = 3 * RATE
};

int main(void)
{
    /* Two sawtooth waves of 24 bits. */
    static int32_t audio[SAMPLES][2];
    for (int32_t i = 0; i < SAMPLES; i++) {
        audio[i][0] = (i % 200 - 100) * 20000;
        audio[i][1] = (i % 300 - 150) * 10000;
    }

    size_t room = 0, size = 0;
    cuflac_encoder *encoder;
    int failed = cuflac_encoder_new(NULL, &encoder) ||
                 cuflac_encoder_set(encoder, CUFLAC_CHANNELS, 2) ||
                 cuflac_encoder_set(encoder, CUFLAC_BITS_PER_SAMPLE, 24) ||
                 cuflac_encoder_set(encoder, CUFLAC_SAMPLE_RATE, RATE) ||
                 cuflac_encoder_add_tag(encoder, "TITLE", "Two saws") ||
                 cuflac_encoder_bound(encoder, SAMPLES, &room);
    void *flac = failed ? NULL : malloc(room);
    failed = failed || cuflac_encode_memory(encoder, audio, CUFLAC_S32, SAMPLES, flac, room, &size);
    if (failed)
        fprintf(stderr, "encode_memory: %s\n", cuflac_encoder_message(encoder));
    else
        failed = fwrite(flac, 1, size, stdout) != size || fflush(stdout) != 0;
    cuflac_encoder_free(encoder);
    free(flac);
    return failed;
}
