/*
 * Encodes samples in memory to a complete FLAC file in memory, and prints that.
 *
 *     cc encode_memory.c $(pkg-config --cflags --libs cuflac) -o encode_memory
 *     ./encode_memory >out.flac
 */
#include <cuflac.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    RATE = 48000,
    SAMPLES = 3 * RATE
};

struct buffer {
    uint8_t *data;
    size_t size, capacity, position;
};

static int32_t write_buffer(void *user, const uint8_t *data, size_t size, int32_t kind,
                            uint32_t samples)
{
    (void)kind;
    (void)samples;
    struct buffer *buffer = user;
    size_t end = buffer->position + size;
    if (end > buffer->capacity) {
        uint8_t *larger = realloc(buffer->data, 2 * end);
        if (!larger)
            return 1;
        buffer->data = larger;
        buffer->capacity = 2 * end;
    }
    memcpy(buffer->data + buffer->position, data, size);
    buffer->position = end;
    if (end > buffer->size)
        buffer->size = end;
    return 0;
}

/* With this, the encoder goes back at the end to fill in the MD5 and the seek table. */
static int32_t seek_buffer(void *user, uint64_t offset)
{
    ((struct buffer *)user)->position = (size_t)offset;
    return 0;
}

int main(void)
{
    /* Two sawtooth waves of 24 bits, one array for each channel. */
    static int32_t left[SAMPLES], right[SAMPLES];
    for (int32_t i = 0; i < SAMPLES; i++) {
        left[i] = (i % 200 - 100) * 20000;
        right[i] = (i % 300 - 150) * 10000;
    }
    const void *channels[] = {left, right};

    struct buffer flac = {0};
    cuflac_encoder *encoder;
    int failed = cuflac_encoder_new(NULL, &encoder) ||
                 cuflac_encoder_set(encoder, CUFLAC_CHANNELS, 2) ||
                 cuflac_encoder_set(encoder, CUFLAC_BITS_PER_SAMPLE, 24) ||
                 cuflac_encoder_set(encoder, CUFLAC_SAMPLE_RATE, RATE) ||
                 cuflac_encoder_set(encoder, CUFLAC_TOTAL_SAMPLES, SAMPLES) ||
                 cuflac_encoder_add_tag(encoder, "TITLE", "Two saws") ||
                 cuflac_encoder_start(encoder, write_buffer, seek_buffer, NULL, &flac) ||
                 cuflac_encoder_push_planar(encoder, channels, CUFLAC_S32, SAMPLES) ||
                 cuflac_encoder_finish(encoder);
    if (failed)
        fprintf(stderr, "encode_memory: %s\n", cuflac_encoder_message(encoder));
    else
        failed = fwrite(flac.data, 1, flac.size, stdout) != flac.size || fflush(stdout) != 0;
    cuflac_encoder_free(encoder);
    free(flac.data);
    return failed;
}
