/* The loudness meter, with libebur128 as the judge. */
#include "codec/loudness/meter.h"
#include "codec/plan/signal.h"
#include "tests/support/spans.h"
#include "tests/support/streams.h"
#include "tests/support/suite.h"

/* Its enum has the same tag as our struct. */
#define error ebur128_error
#include <ebur128.h>
#undef error

#include <math.h>
#include <stdlib.h>

enum {
    FRONT = EBUR128_CENTER,
    SURROUND = EBUR128_LEFT_SURROUND,
    BASS = EBUR128_UNUSED
};

static const struct layout {
    uint32_t channels, mask;
    int speakers[MAX_CHANNELS];
} layouts[] = {
    {2, 0x3, {FRONT, FRONT}},
    {1, 0x4, {EBUR128_DUAL_MONO}},
    {3, 0xB, {FRONT, FRONT, BASS}},
    {4, 0x33, {FRONT, FRONT, SURROUND, SURROUND}},
    {5, 0x607, {FRONT, FRONT, FRONT, SURROUND, SURROUND}},
    {6, 0x3F, {FRONT, FRONT, FRONT, BASS, SURROUND, SURROUND}},
    {7, 0x70F, {FRONT, FRONT, FRONT, BASS, FRONT, SURROUND, SURROUND}},
    {8, 0x63F, {FRONT, FRONT, FRONT, BASS, FRONT, FRONT, SURROUND, SURROUND}},
};

static const uint32_t rates[] = {8000,  11025, 16000,  22050,  32000,  44100,  44123,  48000,
                                 88200, 96000, 176400, 192000, 384000, 768000, 1048575};

/* The same audio in both meters. */
struct meters {
    struct loudness *ours;
    ebur128_state *judge;
    double peak;
};

/* `piece` is the count of samples that our meter gets at a time. */
static struct meters measure(const struct layout *layout, const struct pcm_format *format,
                             const uint8_t *pcm, uint32_t samples, uint32_t piece)
{
    struct error error;
    struct meters meters = {.judge = ebur128_init(format->channels, format->rate, EBUR128_MODE_I)};
    ck_assert_int_eq(cf_loudness_new(format, layout->mask, &meters.ours, &error), CUFLAC_OK);
    for (uint32_t done = 0, count = 1; count > 0; done += count) {
        count = min_u32(piece, samples - done);
        ck_assert(!cf_loudness_add(meters.ours, pcm + done * pcm_stride(format), count, &error));
    }

    uint32_t width = pcm_width(format), values = samples * format->channels;
    double *scaled = calloc(values + 1, sizeof *scaled), unit = ldexp(1, 1 - (int)format->depth);
    for (size_t i = 0; i < values; i++) {
        scaled[i] = load_sample(pcm + i * width, width) * unit;
        meters.peak = fmax(meters.peak, fabs(scaled[i]));
    }
    for (uint32_t channel = 0; channel < format->channels; channel++)
        ebur128_set_channel(meters.judge, channel, layout->speakers[channel]);
    ck_assert_int_eq(ebur128_add_frames_double(meters.judge, scaled, samples), EBUR128_SUCCESS);
    free(scaled);
    return meters;
}

/* Of one or two tracks, which it frees. Returns our gain. */
static double assert_agree(struct meters *tracks, size_t count)
{
    struct loudness *ours[] = {tracks[0].ours, tracks[count - 1].ours};
    ebur128_state *judges[] = {tracks[0].judge, tracks[count - 1].judge};
    struct gain gain = cf_loudness_gain(ours, count);
    double lufs;
    ck_assert_int_eq(ebur128_loudness_global_multiple(judges, count, &lufs), EBUR128_SUCCESS);
    ck_assert_double_eq_tol(gain.decibels, isfinite(lufs) ? -18 - lufs : 0, 0.005);
    ck_assert_double_eq(gain.peak, fmax(tracks[0].peak, tracks[count - 1].peak));
    for (size_t i = 0; i < count; i++) {
        cf_loudness_free(ours[i]);
        ebur128_destroy(&judges[i]);
    }
    return gain.decibels;
}

static struct meters measure_signal(enum signal_kind kind, const struct layout *layout,
                                    uint32_t depth, uint32_t rate, uint32_t samples, uint32_t piece)
{
    struct pcm_format format = {layout->channels, depth, rate};
    uint8_t *pcm = make_signal(kind, &format, samples, rate);
    struct meters meters = measure(layout, &format, pcm, samples, piece);
    free(pcm);
    return meters;
}

START_TEST(each_kind_of_signal_in_each_layout)
{
    static const uint32_t depths[] = {16, 24, 4, 8, 12, 20, 32};
    struct meters meters =
        measure_signal((enum signal_kind)(_i % SIGNAL_KINDS), &layouts[_i / SIGNAL_KINDS],
                       depths[_i % 7], 16000, 20001, 999);
    assert_agree(&meters, 1);
}
END_TEST

/* Deep bass rings longest in the filter, and an offset far above the audio is the worst start. */
START_TEST(music_deep_bass_and_an_offset_at_each_rate)
{
    struct pcm_format format = {1, 16, rates[_i]};
    uint32_t samples = format.rate * 3 / 4;
    struct meters meters = measure_signal(NOTES, &layouts[0], 24, format.rate, samples, samples);
    assert_agree(&meters, 1);

    if (format.rate > 384000) /* libebur128's own rounding then costs these tones 0.02 dB */
        return;
    static const struct {
        double hertz, amplitude, offset;
    } tones[] = {{7, 32000, 0}, {30, 32000, 0}, {997, 40, 30000}};
    int16_t *pcm = calloc(samples, sizeof *pcm);
    for (size_t tone = 0; tone < sizeof tones / sizeof *tones; tone++) {
        for (uint32_t i = 0; i < samples; i++) {
            double seconds = (double)i / format.rate;
            pcm[i] = (int16_t)(tones[tone].offset * fmin(4 * seconds, 1) +
                               tones[tone].amplitude * sin(2 * M_PI * tones[tone].hertz * seconds));
        }
        meters = measure(&layouts[1], &format, (uint8_t *)pcm, samples, 4096);
        assert_agree(&meters, 1);
    }
    free(pcm);
}
END_TEST

START_TEST(a_block_takes_four_whole_steps)
{
    static const uint32_t lengths[] = {0, 1, 17639, 17640};
    struct meters meters = measure_signal(NOISE, &layouts[0], 16, 44100, lengths[_i], 4096);
    ck_assert_int_eq(assert_agree(&meters, 1) != 0, lengths[_i] == 17640);
}
END_TEST

START_TEST(an_album_is_gated_as_one)
{
    struct meters tracks[] = {measure_signal(BURSTS, &layouts[0], 16, 44100, 99999, 4096),
                              measure_signal(NOTES, &layouts[5], 24, 48000, 77777, 4096)};
    assert_agree(tracks, 2);
}
END_TEST

START_TEST(neither_the_calls_nor_the_instruction_set_change_a_bit)
{
    struct meters usual = measure_signal(NOTES, &layouts[_i], 16, 22050, 50000, 50000);
    setenv("CUFLAC_ISA", "c", 1);
    struct meters plain = measure_signal(NOTES, &layouts[_i], 16, 22050, 50000, 7);
    unsetenv("CUFLAC_ISA");
    ck_assert_double_eq(assert_agree(&usual, 1), assert_agree(&plain, 1));
}
END_TEST

/* Spans may hold no whole step, or one, or many. */
START_TEST(the_pipelines_stage_changes_no_bit)
{
    static const uint32_t windows[] = {0, 1024, 4096, 7168, 20480};
    struct pcm_format format = {2, 16, _i % 2 ? 8000 : 44100};
    struct search_request request = level_request(0);
    request.block_size = 1024;
    request.window = windows[_i / 2];
    struct search_params params = params_for(&request, &format);
    struct span_shape shape = cf_encoding_shape(&params, STAGE_LOUDNESS);
    struct pipeline_options options = {.threads = 3, .backend = CUFLAC_BACKEND_CPU};
    struct pipeline *pipeline;
    ck_assert(!cf_pipeline_new(&options, &pipeline, &(struct error){0}));
    uint32_t samples = 300000 + (uint32_t)_i;
    struct encoded encoded = encode_notes(pipeline, &shape, samples);
    cf_pipeline_free(pipeline);
    free(encoded.data);

    uint8_t *pcm = make_signal(NOTES, &format, samples, 1);
    struct meters meters = measure(&layouts[0], &format, pcm, samples, 4096);
    free(pcm);
    ck_assert_double_eq(encoded.gain.peak, meters.peak);
    ck_assert_double_eq(encoded.gain.decibels, assert_agree(&meters, 1));
}
END_TEST

void add_tests(TCase *tests)
{
    int layout_count = sizeof layouts / sizeof *layouts;
    tcase_add_loop_test(tests, each_kind_of_signal_in_each_layout, 0, layout_count * SIGNAL_KINDS);
    tcase_add_loop_test(tests, music_deep_bass_and_an_offset_at_each_rate, 0,
                        sizeof rates / sizeof *rates);
    tcase_add_loop_test(tests, a_block_takes_four_whole_steps, 0, 4);
    tcase_add_loop_test(tests, the_pipelines_stage_changes_no_bit, 0, 10);
    tcase_add_test(tests, an_album_is_gated_as_one);
    tcase_add_loop_test(tests, neither_the_calls_nor_the_instruction_set_change_a_bit, 0,
                        layout_count);
}
