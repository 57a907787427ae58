/* The lossless formats that only libsndfile knows, as libsndfile writes them. */
#include "tests/support/suite.h"

#include "formats/input.h"

#include <sndfile.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    SAMPLES = 5000
};

static const struct {
    int format;
    uint32_t channels, depth;
    bool states_length;
} kinds[] = {
    {SF_FORMAT_CAF | SF_FORMAT_ALAC_16, 2, 16, true},
    {SF_FORMAT_CAF | SF_FORMAT_ALAC_24, 1, 24, true},
    {SF_FORMAT_AIFF | SF_FORMAT_DWVW_16, 1, 16, true},
    {SF_FORMAT_NIST | SF_FORMAT_PCM_24, 2, 24, true},
    {SF_FORMAT_VOC | SF_FORMAT_PCM_16, 2, 16, true},
    {SF_FORMAT_SVX | SF_FORMAT_PCM_16, 1, 16, true},
    {SF_FORMAT_AVR | SF_FORMAT_PCM_U8, 2, 8, true},
    {SF_FORMAT_MPC2K | SF_FORMAT_PCM_16, 2, 16, true},
    {SF_FORMAT_MAT4 | SF_FORMAT_PCM_32, 2, 32, true},
    {SF_FORMAT_MAT5 | SF_FORMAT_PCM_16, 2, 16, true},
    {SF_FORMAT_HTK | SF_FORMAT_PCM_16, 1, 16, true},
    {SF_FORMAT_SDS | SF_FORMAT_PCM_16, 1, 16, true},
    {SF_FORMAT_IRCAM | SF_FORMAT_PCM_16, 2, 16, false},
    {SF_FORMAT_PAF | SF_FORMAT_PCM_16, 2, 16, false},
    {SF_FORMAT_PVF | SF_FORMAT_PCM_32, 2, 32, false},
    {SF_FORMAT_XI | SF_FORMAT_DPCM_16, 1, 16, false},
};

/* A ramp at the top of 32 bits, with its lowest valid bit in use. */
static uint32_t value_at(size_t index, uint32_t depth)
{
    return (uint32_t)(index * 7) << (32 - depth);
}

static int write_file(int format, uint32_t channels, uint32_t depth)
{
    static int values[2 * SAMPLES];
    for (size_t i = 0; i < 2 * SAMPLES; i++)
        values[i] = (int)value_at(i, depth);
    char path[] = "libsndfile-test-XXXXXX";
    int fd = mkstemp(path);
    ck_assert_int_ge(fd, 0);
    SF_INFO info = {.samplerate = 25000, .channels = (int)channels, .format = format};
    SNDFILE *file = sf_open(path, SFM_WRITE, &info);
    ck_assert(unlink(path) == 0 && file);
    ck_assert(sf_writef_int(file, values, SAMPLES) == SAMPLES && sf_close(file) == 0);
    return fd;
}

START_TEST(is_read_exactly)
{
    int fd = write_file(kinds[_i].format, kinds[_i].channels, kinds[_i].depth);
    struct input *input;
    struct error error;
    ck_assert_msg(cf_input_open(fd, &(struct input_options){0}, &input, &error) == CUFLAC_OK, "%s",
                  error.message);
    const struct pcm_format *format = &cf_input_info(input)->format;
    ck_assert(format->channels == kinds[_i].channels && format->depth == kinds[_i].depth);

    static uint8_t pcm[(SAMPLES + 1) * 8], expected[sizeof pcm];
    size_t total = 0, width = pcm_width(format);
    for (size_t count = 1; count > 0; total += count)
        ck_assert_int_eq(cf_input_read(input, pcm + total * pcm_stride(format), SAMPLES + 1 - total,
                                       &count, &error),
                         CUFLAC_OK);
    ck_assert_uint_eq(total, SAMPLES);
    for (size_t i = 0; i < total * pcm_stride(format); i++)
        expected[i] = (uint8_t)(value_at(i / width, format->depth) >> 8 * (4 - width + i % width));
    ck_assert(memcmp(pcm, expected, sizeof pcm) == 0);
    cf_input_close(input);

    ck_assert_int_eq(ftruncate(fd, lseek(fd, 0, SEEK_END) / 10 * 9), 0);
    ck_assert_int_eq(lseek(fd, 0, SEEK_SET), 0);
    ck_assert_int_eq(cf_input_open(fd, &(struct input_options){0}, &input, &error),
                     kinds[_i].states_length ? CUFLAC_ERROR_INPUT : CUFLAC_OK);
    cf_input_close(input);
    close(fd);
}
END_TEST

START_TEST(lossy_and_floating_point_are_refused)
{
    int fd = write_file(SF_FORMAT_IRCAM | (_i ? SF_FORMAT_FLOAT : SF_FORMAT_ALAW), 1, 16);
    struct input *input;
    struct error error;
    ck_assert_int_eq(cf_input_open(fd, &(struct input_options){0}, &input, &error),
                     CUFLAC_ERROR_INPUT);
    ck_assert_ptr_nonnull(strstr(error.message, _i ? "floating point" : "A-Law"));
    close(fd);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, is_read_exactly, 0, sizeof kinds / sizeof *kinds);
    tcase_add_loop_test(tests, lossy_and_floating_point_are_refused, 0, 2);
}
