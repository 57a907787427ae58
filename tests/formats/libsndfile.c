/* The lossless formats that only libsndfile knows, as libsndfile writes them. */
#include "tests/support/suite.h"

#include "formats/input.h"

#include <sndfile.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    SAMPLES = 5010, /* which leaves packets and blocks part full */
    MAX_FILE_SIZE = 100000
};

static const struct {
    int format;
    uint32_t channels, depth;
    bool states_length;
} kinds[] = {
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
    {SF_FORMAT_VOC | SF_FORMAT_PCM_U8, 1, 8, true},
    {SF_FORMAT_VOC | SF_FORMAT_PCM_U8, 2, 8, true},
    {SF_FORMAT_SVX | SF_FORMAT_PCM_S8, 1, 8, true},
    {SF_FORMAT_NIST | SF_FORMAT_PCM_16 | SF_ENDIAN_BIG, 1, 16, true},
    {SF_FORMAT_MAT4 | SF_FORMAT_PCM_16 | SF_ENDIAN_BIG, 1, 16, true},
    {SF_FORMAT_MAT5 | SF_FORMAT_PCM_U8 | SF_ENDIAN_BIG, 1, 8, true},
    {SF_FORMAT_SDS | SF_FORMAT_PCM_24, 1, 24, true},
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

/* The bytes of two copies of the file follow each other. The view is of the first. */
static struct view write_file(int format, uint32_t channels, uint32_t depth)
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
    static uint8_t bytes[2 * MAX_FILE_SIZE];
    ssize_t size = read(fd, bytes, MAX_FILE_SIZE);
    ck_assert(size > 0 && size < MAX_FILE_SIZE && close(fd) == 0);
    memcpy(bytes + size, bytes, (size_t)size);
    return (struct view){bytes, (size_t)size};
}

START_TEST(is_read_exactly)
{
    struct view file = write_file(kinds[_i].format, kinds[_i].channels, kinds[_i].depth);
    struct source_io io = cf_memory_io(&file);
    struct input *input;
    struct error error;
    ck_assert_msg(cf_input_open(&io, &(struct input_options){0}, &input, &error) == CUFLAC_OK, "%s",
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

    io.size = 2 * file.size;
    cuflac_status status = cf_input_open(&io, &(struct input_options){0}, &input, &error);
    for (size_t count = 1; status == CUFLAC_OK && count > 0;)
        status = cf_input_read(input, pcm, SAMPLES, &count, &error);
    ck_assert_msg(status == CUFLAC_ERROR_INPUT, "two files that were joined are read as one");
    cf_input_close(input);

    io.size = file.size / 10 * 9 / 16 * 16;
    ck_assert_int_eq(cf_input_open(&io, &(struct input_options){0}, &input, &error),
                     kinds[_i].states_length ? CUFLAC_ERROR_INPUT : CUFLAC_OK);
    cf_input_close(input);
}
END_TEST

START_TEST(lossy_and_floating_point_are_refused)
{
    struct view file = write_file(SF_FORMAT_IRCAM | (_i ? SF_FORMAT_FLOAT : SF_FORMAT_ALAW), 1, 16);
    struct source_io io = cf_memory_io(&file);
    struct input *input;
    struct error error;
    ck_assert_int_eq(cf_input_open(&io, &(struct input_options){0}, &input, &error),
                     CUFLAC_ERROR_INPUT);
    ck_assert_ptr_nonnull(strstr(error.message, _i ? "floating point" : "A-Law"));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, is_read_exactly, 0, sizeof kinds / sizeof *kinds);
    tcase_add_loop_test(tests, lossy_and_floating_point_are_refused, 0, 2);
}
