/* Synthesises test signals. They use no libm, so that their sizes can be pinned. */
#include "tests/support/signals.h"

#include <stdlib.h>

enum {
    VOICES = 6
};

uint32_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    uint64_t mixed = (*state ^ *state >> 29) * 0xBF58476D1CE4E5B9U;
    return (uint32_t)(mixed >> 32);
}

/* From -1 to 1. */
static double noise(uint64_t *state)
{
    return (int32_t)next_random(state) / 2147483648.0;
}

/* A sine, as a point that turns and shrinks. */
struct voice {
    double x, y, turn, decay;
};

static double play(struct voice *voice)
{
    voice->x = (voice->x - voice->turn * voice->y) * voice->decay;
    voice->y = (voice->y + voice->turn * voice->x) * voice->decay;
    return voice->y;
}

struct band {
    uint64_t random;
    struct voice voices[VOICES];
    double sounds[VOICES];
    double hiss;
};

static void play_notes(struct band *band)
{
    for (int i = 0; i < VOICES; i++) {
        struct voice *voice = &band->voices[i];
        if (voice->turn == 0 || next_random(&band->random) % 30000 == 0) {
            double pitch = noise(&band->random), loudness = noise(&band->random);
            *voice = (struct voice){loudness / 5, 0, 0.01 + pitch * pitch, 0.9998};
            band->hiss += loudness * loudness / 30;
        }
        band->sounds[i] = play(voice);
    }
    band->hiss = band->hiss * 0.998 + 1e-6;
}

static double mix_notes(struct band *band, uint32_t channel)
{
    double sum = band->hiss * noise(&band->random);
    for (uint32_t i = 0; i < VOICES; i++)
        sum += band->sounds[i] * (i == channel ? 0.5 : 1);
    return sum;
}

static double level_of(enum signal_kind kind, struct band *band, uint32_t i, uint32_t channel)
{
    switch (kind) {
    case NOTES:
    case COARSE:
        return mix_notes(band, channel);
    case OPPOSED:
        return mix_notes(band, channel) * (channel % 2 ? -4 : 4);
    case TONE:
        return channel == 0 ? play(&band->voices[0]) : band->voices[0].x / channel;
    case NOISE:
        return noise(&band->random);
    case SQUARE:
        return (i / 50 + channel) % 2 ? 1 : -1;
    case ALTERNATING:
        return (i + channel) % 2 ? 1 : -1;
    case BURSTS:
        return i / 700 % 3 == 0 ? noise(&band->random) : i / 700 % 3 == 1 ? 0 : 0.25;
    case CLICKS:
        return i % 531 == channel ? -1 : noise(&band->random) / 20000;
    case LOWEST:
        return i % 997 == 500 ? 1 : -1;
    default:
        return 0;
    }
}

uint8_t *make_signal(enum signal_kind kind, const struct pcm_format *format, uint32_t samples,
                     uint64_t seed)
{
    uint8_t *pcm = malloc(samples ? samples * pcm_stride(format) : 1), *at = pcm;
    if (!pcm)
        abort();
    struct band band = {.random = seed};
    if (kind == TONE)
        band.voices[0] = (struct voice){0.9, 0, 0.15 + noise(&band.random) / 10, 1};

    int64_t scale = (int64_t)1 << (format->depth - 1);
    for (uint32_t i = 0; i < samples; i++) {
        if (kind == NOTES || kind == COARSE || kind == OPPOSED)
            play_notes(&band);
        for (uint32_t channel = 0; channel < format->channels; channel++) {
            int64_t sample = (int64_t)(level_of(kind, &band, i, channel) * (double)scale);
            sample = sample < -scale ? -scale : sample >= scale ? scale - 1 : sample;
            if (kind == COARSE)
                sample &= -((int64_t)1 << (1 + channel) % (format->depth - 1));
            for (uint32_t byte = 0; byte < pcm_width(format); byte++)
                *at++ = (uint8_t)(sample >> 8 * byte);
        }
    }
    return pcm;
}
