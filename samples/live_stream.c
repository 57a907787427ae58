/*
 * Encodes 16-bit stereo at 44.1 kHz as it arrives, and sends each frame on at once.
 *
 *     cc live_stream.c $(pkg-config --cflags --libs cuflac) -o live_stream
 *     arecord -f cd -t raw | ./live_stream [--ogg] | ...
 */
#include <cuflac.h>
#include <stdio.h>
#include <string.h>

enum {
    CHANNELS = 2,
    PERIOD = 256,     /* samples in one read */
    BLOCK_SIZE = 1024 /* 23 ms: a smaller block waits less, and compresses less */
};

/* Gets the header first, which a server keeps for listeners who join later. Then come frames. */
static int32_t send_on(void *user, const uint8_t *data, size_t size, int32_t kind, uint32_t samples)
{
    (void)kind;
    (void)samples;
    return fwrite(data, 1, size, user) != size || fflush(user) != 0;
}

int main(int argc, char **argv)
{
    int ogg = argc > 1 && strcmp(argv[1], "--ogg") == 0;
    int64_t latency = 0;
    cuflac_encoder *encoder;
    int failed = cuflac_encoder_new(NULL, &encoder) ||
                 cuflac_encoder_set(encoder, CUFLAC_LIVE, 1) ||
                 cuflac_encoder_set(encoder, CUFLAC_BLOCK_SIZE, BLOCK_SIZE) ||
                 cuflac_encoder_set(encoder, CUFLAC_OGG, ogg) ||
                 cuflac_encoder_start(encoder, send_on, NULL, NULL, stdout) ||
                 cuflac_encoder_get(encoder, CUFLAC_LATENCY, &latency);
    if (!failed)
        fprintf(stderr, "holding back at most %lld samples\n", (long long)latency);

    int16_t period[PERIOD][CHANNELS];
    size_t samples;
    while (!failed && (samples = fread(period, sizeof period[0], PERIOD, stdin)) > 0)
        failed = cuflac_encoder_push(encoder, period, CUFLAC_S16, samples);

    failed = failed || cuflac_encoder_finish(encoder);
    if (failed)
        fprintf(stderr, "live_stream: %s\n", cuflac_encoder_message(encoder));
    cuflac_encoder_free(encoder);
    return failed || ferror(stdin);
}
