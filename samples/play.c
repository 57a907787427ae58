/*
 * Prints a FLAC file's format, tags and tracks, and sends its audio on as floats, from a given
 * second. It skips what is damaged.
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

static void describe(const cuflac_decoder *decoder, int64_t channels, int64_t rate)
{
    fprintf(stderr, "%lld channels at %lld Hz\n", (long long)channels, (long long)rate);
    for (size_t i = 0; cuflac_decoder_tag(decoder, i); i++)
        fprintf(stderr, "%s\n", cuflac_decoder_tag(decoder, i));
    uint32_t track, number;
    uint64_t sample;
    for (size_t i = 0; cuflac_decoder_cue_index(decoder, i, &track, &number, &sample, NULL); i++)
        if (number == 1)
            fprintf(stderr, "track %u at %.2f s\n", track, (double)sample / (double)rate);
}

/* After a read or a seek has failed: goes on at the next good frame, if damage was the cause. */
static int skip_damage(cuflac_decoder *decoder)
{
    int64_t next;
    if (cuflac_decoder_cause(decoder) != CUFLAC_CAUSE_DAMAGED_FLAC)
        return 1;
    fprintf(stderr, "play: %s\n", cuflac_decoder_message(decoder));
    return cuflac_decoder_get(decoder, CUFLAC_DECODER_NEXT_GOOD_SAMPLE, &next) ||
           cuflac_decoder_seek(decoder, (uint64_t)next);
}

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
                 cuflac_decoder_get(decoder, CUFLAC_DECODER_SAMPLE_RATE, &rate);
    if (!failed) {
        describe(decoder, channels, rate);
        if (cuflac_decoder_seek(decoder, strtoull(argv[2], NULL, 10) * (uint64_t)rate))
            failed = skip_damage(decoder);
    }

    /* A read that fails still gives the samples that came before the damage. */
    float period[PERIOD * MOST_CHANNELS];
    for (int ended = 0; !failed && !ended && !ferror(stdout);) {
        size_t samples;
        if (cuflac_decoder_read(decoder, period, CUFLAC_F32, PERIOD, &samples))
            failed = skip_damage(decoder);
        else
            ended = samples < PERIOD;
        fwrite(period, sizeof *period * (size_t)channels, samples, stdout);
    }

    if (failed)
        fprintf(stderr, "play: %s\n", cuflac_decoder_message(decoder));
    cuflac_decoder_free(decoder);
    return failed || fflush(stdout) || ferror(stdout);
}
