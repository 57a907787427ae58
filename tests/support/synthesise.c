/*
 * Writes a test signal to standard output, for the tests of the program.
 *
 * usage: synthesise wav|raw|s32 KIND CHANNELS DEPTH RATE SAMPLES SEED
 *
 * "raw" is what FLAC's MD5 covers, and "s32" has each sample at the top of 32 bits.
 */
#include "codec/plan/signal.h"
#include "tests/support/signals.h"

#include <stdio.h>
#include <stdlib.h>

static void put(uint32_t value, uint32_t bytes)
{
    fwrite_unlocked(&value, bytes, 1, stdout);
}

static void put_wav_header(const struct pcm_format *format, uint32_t samples)
{
    uint32_t stride = (uint32_t)pcm_stride(format), size = samples * stride;
    fputs("RIFF", stdout);
    put(60 + size + size % 2, 4);
    fputs("WAVEfmt ", stdout);
    put(40, 4);
    put(0xFFFE, 2);
    put(format->channels, 2);
    put(format->rate, 4);
    put(format->rate * stride, 4);
    put(stride, 2);
    put(8 * pcm_width(format), 2);
    put(22, 2);
    put(format->depth, 2);
    put((uint32_t[]){0x4, 0x3, 0x7, 0x33, 0x607, 0x60F, 0x70F, 0x63F}[format->channels - 1], 4);
    fwrite("\1\0\0\0\0\0\x10\0\x80\0\0\xAA\0\x38\x9B\x71"
           "data",
           20, 1, stdout);
    put(size, 4);
}

int main(int argc, char **argv)
{
    if (argc != 8)
        return EXIT_FAILURE;
    uint32_t numbers[6];
    for (int i = 0; i < 6; i++)
        numbers[i] = (uint32_t)strtoul(argv[2 + i], NULL, 10);
    struct pcm_format format = {numbers[1], numbers[2], numbers[3]};
    uint32_t samples = numbers[4], width = pcm_width(&format);
    uint8_t *pcm = make_signal((enum signal_kind)numbers[0], &format, samples, numbers[5]);

    bool is_wav = strcmp(argv[1], "wav") == 0, is_raw = strcmp(argv[1], "raw") == 0;
    uint32_t bytes = is_wav || is_raw ? width : 4, shift = is_raw ? 0 : 8 * bytes - format.depth;
    uint32_t unsigning = is_wav && width == 1 ? 0x80 : 0;
    size_t size = samples * pcm_stride(&format);
    if (is_wav)
        put_wav_header(&format, samples);
    for (size_t i = 0; i < size; i += width)
        put((uint32_t)load_sample(pcm + i, width) << shift ^ unsigning, bytes);
    if (is_wav)
        put(0, size % 2);
    free(pcm);
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
