/*
 * Prints a FLAC file's format and tags, and sends its audio on as floats, from a given second.
 *
 *     cc play.c $(pkg-config --cflags --libs cuflac) -o play
 *     ./play song.flac 30 | aplay -f FLOAT_LE -c 2 -r 44100
 */
#include <cuflac.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_CHANNELS = 8,
    PERIOD = 1024 /* samples in one read */
};

int main(int argc, char **argv)
{
    if (argc != 3) {
        fprintf(stderr, "usage: play FILE SECOND\n");
        return 2;
    }
    int64_t channels = 0, rate = 0;
    cuflac_decoder *decoder;
    int failed = cuflac_decoder_new(NULL, &decoder) || cuflac_decoder_open_file(decoder, argv[1]) ||
                 cuflac_decoder_get(decoder, CUFLAC_DECODER_CHANNELS, &channels) ||
                 cuflac_decoder_get(decoder, CUFLAC_DECODER_SAMPLE_RATE, &rate) ||
                 cuflac_decoder_seek(decoder, strtoull(argv[2], NULL, 10) * (uint64_t)rate);
    if (!failed) {
        fprintf(stderr, "%lld channels at %lld Hz\n", (long long)channels, (long long)rate);
        for (size_t i = 0; cuflac_decoder_tag(decoder, i); i++)
            fprintf(stderr, "%s\n", cuflac_decoder_tag(decoder, i));
    }

    /* A read that fails still gives the samples that came before the damage. */
    float period[PERIOD * MOST_CHANNELS];
    for (size_t samples = PERIOD; !failed && samples == PERIOD && !ferror(stdout);) {
        failed = cuflac_decoder_read(decoder, period, CUFLAC_F32, PERIOD, &samples);
        fwrite(period, sizeof *period * (size_t)channels, samples, stdout);
    }

    if (failed)
        fprintf(stderr, "play: %s\n", cuflac_decoder_message(decoder));
    cuflac_decoder_free(decoder);
    return failed || fflush(stdout) || ferror(stdout);
}
