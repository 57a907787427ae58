/*
 * What the command line cannot easily show of reading and exporting: huge, slow and shared inputs.
 */
#include "tests/support/suite.h"

#include "base/bytes.h"
#include "formats/export.h"
#include "formats/input.h"
#include "formats/storage.h"
#include "os/file.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FOUR_GIB ((uint64_t)1 << 32)

enum {
    WAV_HEADER_SIZE = 44,
    BUFFER_SIZE = 1 << 20
};

static const uint8_t title_list[] = "LIST\x0E\0\0\0INFOINAM\2\0\0\0x"; /* with its null */

/* Mono at 44.1 kHz. */
static void make_header(uint8_t *header, uint32_t depth, uint32_t width, uint32_t audio_size)
{
    memcpy(header, "RIFF\0\0\0\0WAVEfmt \x10\0\0\0\1\0\1\0\x44\xAC\0\0\0\0\0\0\0\0\0\0data", 41);
    store_le16(header + 32, width);
    store_le16(header + 34, depth);
    store_le32(header + 40, audio_size);
}

static void put(int fd, const void *data, size_t size, uint64_t offset)
{
    ck_assert_int_eq(pwrite(fd, data, size, (off_t)offset), (ssize_t)size);
}

/* 16-bit silence, which takes no room on disk. The size in the header keeps only its low bits. */
static int make_file(uint64_t audio_size)
{
    char path[] = "input-test-XXXXXX";
    uint8_t header[WAV_HEADER_SIZE];
    int fd = mkstemp(path);
    ck_assert(fd >= 0 && unlink(path) == 0);
    make_header(header, 16, 2, (uint32_t)audio_size);
    put(fd, header, sizeof header, 0);
    ck_assert_int_eq(ftruncate(fd, (off_t)(WAV_HEADER_SIZE + audio_size)), 0);
    return fd;
}

/* A pipe of a header and then nulls, which a child process writes `step` bytes at a time. */
static int make_pipe(uint32_t stated_size, uint64_t audio_size, size_t step)
{
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    if (fork() == 0) {
        static uint8_t bytes[BUFFER_SIZE];
        close(ends[0]);
        make_header(bytes, 16, 2, stated_size);
        for (uint64_t at = 0, size = WAV_HEADER_SIZE + audio_size; at < size;) {
            size_t start = at < WAV_HEADER_SIZE ? (size_t)at : WAV_HEADER_SIZE;
            ssize_t count = write(ends[1], bytes + start, size - at < step ? size - at : step);
            if (count < 0)
                _exit(1);
            at += (uint64_t)count;
        }
        _exit(write(ends[1], title_list, sizeof title_list) < 0);
    }
    close(ends[1]);
    return ends[0];
}

static cuflac_status read_descriptor(void *user, uint64_t offset, void *to, size_t size,
                                     size_t *count, struct error *error)
{
    int fd = *(const int *)user;
    ssize_t got = pread(fd, to, size, (off_t)offset);
    got = got < 0 && errno == ESPIPE ? read(fd, to, size) : got;
    *count = (size_t)got;
    return cf_check(error, got < 0 ? errno : 0, "cannot read");
}

static cuflac_status open_descriptor(int *fd, struct input **input, struct error *error)
{
    struct stat file;
    bool is_file = fstat(*fd, &file) == 0 && S_ISREG(file.st_mode);
    struct source_io io = {read_descriptor, fd, is_file ? (uint64_t)file.st_size : UNKNOWN_SIZE};
    return cf_input_open(&io, &(struct input_options){0}, input, error);
}

static struct input *open_input(int *fd)
{
    struct input *input;
    struct error error;
    ck_assert_msg(open_descriptor(fd, &input, &error) == CUFLAC_OK, "%s", error.message);
    return input;
}

/* The number of samples left, or -1 on an error. */
static int64_t count_rest(struct input *input, struct error *error)
{
    uint8_t *pcm = malloc(BUFFER_SIZE);
    size_t count = 1, capacity = BUFFER_SIZE / pcm_stride(&cf_input_info(input)->format);
    int64_t total = pcm ? 0 : -1;
    while (count > 0 && total >= 0)
        total = cf_input_read(input, pcm, capacity, &count, error) ? -1 : total + (int64_t)count;
    free(pcm);
    return total;
}

START_TEST(a_wrapped_size_is_recovered_in_a_file)
{
    static const uint64_t sizes[] = {FOUR_GIB, FOUR_GIB + 1000, 2 * FOUR_GIB + 0x7FFFF000};
    uint64_t size = sizes[_i];
    int fd = make_file(size);
    put(fd, "\1\2", 2, WAV_HEADER_SIZE + size - 2);
    put(fd, title_list, sizeof title_list, WAV_HEADER_SIZE + size);
    struct input *input = open_input(&fd);
    ck_assert_uint_eq(cf_input_info(input)->samples, size / 2);
    ck_assert_uint_eq(cf_input_info(input)->blocks.count, 1);

    struct error error;
    uint8_t pcm[8];
    size_t count;
    uint64_t passed;
    ck_assert_int_eq(cf_input_seek(input, size / 2 - 1, &passed, &error), CUFLAC_OK);
    ck_assert_uint_eq(passed, size / 2 - 1);
    ck_assert_int_eq(cf_input_read(input, pcm, 4, &count, &error), CUFLAC_OK);
    ck_assert(count == 1 && load_le16(pcm) == 0x201);
    ck_assert(cf_input_seek(input, 1, &passed, &error) == CUFLAC_OK && passed == 0);
    cf_input_close(input);
    close(fd);
}
END_TEST

START_TEST(a_wrapped_file_that_is_also_cut_is_refused)
{
    int fd = make_file(FOUR_GIB + 100000);
    ck_assert_int_eq(ftruncate(fd, (off_t)FOUR_GIB + 50000), 0);
    struct input *input;
    struct error error;
    ck_assert_int_eq(open_descriptor(&fd, &input, &error), CUFLAC_ERROR_INPUT);
    ck_assert_int_eq(error.cause, CUFLAC_CAUSE_WRONG_LENGTH);
    close(fd);
}
END_TEST

START_TEST(a_wrapped_size_is_refused_on_a_pipe)
{
    int fd = make_pipe(1000, FOUR_GIB + 1000, 4096);
    struct input *input = open_input(&fd);
    struct error error;
    ck_assert_int_eq(count_rest(input, &error), -1);
    ck_assert_ptr_nonnull(strstr(error.message, "beyond the declared size"));
    cf_input_close(input);
    close(fd);
}
END_TEST

static const struct {
    uint32_t stated_size;
    uint64_t audio_size;
    size_t step;
} pipes[] = {
    {0x7FFFF000, FOUR_GIB + 2000, BUFFER_SIZE / 2}, {0xFFFFFFFF, 2000, 1}, {2000, 2000, 1}};

START_TEST(a_pipe_is_read_to_its_end_however_long_or_slow)
{
    int fd = make_pipe(pipes[_i].stated_size, pipes[_i].audio_size, pipes[_i].step);
    struct input *input = open_input(&fd);
    struct error error;
    ck_assert_int_eq(count_rest(input, &error), (int64_t)pipes[_i].audio_size / 2);
    ck_assert_uint_eq(cf_input_info(input)->late_blocks.count, 1);
    cf_input_close(input);
    close(fd);
}
END_TEST

START_TEST(a_cut_pipe_gives_its_whole_samples_before_it_fails)
{
    /* With the larger size, the 22 bytes of the tag are audio too. */
    int fd = make_pipe(_i ? 100000 : 2001, 2001, 4096);
    struct input *input = open_input(&fd);
    static uint8_t pcm[4096];
    struct error error;
    size_t count, total = 0;
    while (cf_input_read(input, pcm, sizeof pcm / 2, &count, &error) == CUFLAC_OK && count > 0)
        total += count;
    ck_assert_uint_eq(total, _i ? 1011 : 1000);
    ck_assert_ptr_nonnull(strstr(error.message, "truncated"));
    cf_input_close(input);
    close(fd);
}
END_TEST

START_TEST(a_file_that_shrinks_fails_and_stays_failed)
{
    int fd = make_file(100000);
    struct input *input = open_input(&fd);
    ck_assert_int_eq(ftruncate(fd, 50000), 0);
    struct error error;
    ck_assert_int_eq(count_rest(input, &error), -1);
    ck_assert_int_eq(ftruncate(fd, 200000), 0);
    ck_assert_int_eq(count_rest(input, &error), -1);
    ck_assert_ptr_nonnull(strstr(error.message, "shrank"));
    cf_input_close(input);
    close(fd);
}
END_TEST

START_TEST(wide_samples_fit_a_buffer_of_one)
{
    uint8_t file[WAV_HEADER_SIZE + 8] = {[46] = 1, 2, [50] = 3, 0xFF};
    make_header(file, 16, 4, 8);
    int fd = make_file(0);
    put(fd, file, sizeof file, 0);
    struct input *input = open_input(&fd);
    for (size_t i = 0; i < 2; i++) {
        uint8_t pcm[2];
        size_t count;
        struct error error;
        ck_assert_int_eq(cf_input_read(input, pcm, 1, &count, &error), CUFLAC_OK);
        ck_assert(count == 1 && load_le16(pcm) == (i ? 0xFF03 : 0x0201));
    }
    cf_input_close(input);
    close(fd);
}
END_TEST

/* Gives null if the good file is always read and the bad one always refused. */
static void *open_often(void *files)
{
    for (int round = 0; round < 100; round++) {
        struct input *input;
        struct error error;
        cuflac_status status = open_descriptor((int *)files + round % 2, &input, &error);
        bool right = round % 2 ? status != CUFLAC_OK && strstr(error.message, "not audio")
                               : status == CUFLAC_OK && count_rest(input, &error) == 500;
        cf_input_close(input);
        if (!right)
            return files;
    }
    return NULL;
}

/* libsndfile keeps the result of an open in a global. */
START_TEST(threads_open_files_at_once)
{
    int files[] = {make_file(1000), make_file(1000)};
    put(files[1], "text", 4, 0);
    pthread_t threads[8];
    for (size_t i = 0; i < 8; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, open_often, files), 0);
    for (size_t i = 0; i < 8; i++) {
        void *fault;
        ck_assert(pthread_join(threads[i], &fault) == 0 && !fault);
    }
}
END_TEST

START_TEST(raw_samples_of_odd_depth_are_right_justified)
{
    const struct pcm_format format = {1, 12, 8000};
    struct storage storage = {2, .big_endian = true, .is_unsigned = true, .right_justified = true};
    const uint8_t stored[] = {0x00, 0x00, 0x08, 0x00, 0x0F, 0xFF};
    const uint8_t pcm[] = {0x00, 0xF8, 0x00, 0x00, 0xFF, 0x07};
    uint8_t data[sizeof stored];
    memcpy(data, stored, sizeof data);
    ck_assert(cf_storage_unpack(&storage, &format, data, 3));
    ck_assert_mem_eq(data, pcm, sizeof data);
    cf_storage_pack(&storage, &format, data, 3);
    ck_assert_mem_eq(data, stored, sizeof data);
    data[4] = 0x10;
    ck_assert(!cf_storage_unpack(&storage, &format, data, 3));
}
END_TEST

static cuflac_status discard(void *user, const uint8_t *data, size_t size, struct error *error)
{
    (void)user, (void)data, (void)size, (void)error;
    return CUFLAC_OK;
}

static cuflac_status stay(void *user, uint64_t offset, struct error *error)
{
    return discard(user, NULL, offset, error);
}

START_TEST(too_long_for_wav_names_rf64)
{
    static uint8_t pcm[BUFFER_SIZE];
    const struct input_info source = {.format = {2, 16, 44100}, .channel_mask = 3};
    struct export_options options = {
        .container = CONTAINER_WAV, .samples = FOUR_GIB / 4, .write = discard, .seek = stay};
    struct exporter *exporter;
    struct error error;
    ck_assert_int_eq(cf_export_start(&source, &options, &exporter, &error), CUFLAC_ERROR_INPUT);
    ck_assert_int_eq(error.cause, CUFLAC_CAUSE_CONTAINER_FULL);

    options.samples = 0;
    ck_assert_int_eq(cf_export_start(&source, &options, &exporter, &error), CUFLAC_OK);
    uint64_t written = 0;
    while (written <= FOUR_GIB &&
           cf_export_write(exporter, pcm, sizeof pcm / 4, &error) == CUFLAC_OK)
        written += sizeof pcm;
    ck_assert_uint_eq(written, FOUR_GIB - sizeof pcm);
    cf_export_free(exporter);
}
END_TEST

/* A recorder that has handed over `arrived` bytes. Asking it for more would wait. */
struct recorder {
    uint8_t bytes[20000];
    size_t arrived;
};

static cuflac_status read_recorder(void *user, uint64_t offset, void *to, size_t size,
                                   size_t *count, struct error *error)
{
    (void)error;
    const struct recorder *recorder = user;
    ck_assert_msg(offset < recorder->arrived, "the reader waits while it holds a sample");
    *count = (size_t)min_u64(size, recorder->arrived - offset);
    memcpy(to, recorder->bytes + offset, *count);
    return CUFLAC_OK;
}

START_TEST(a_pipe_gives_each_sample_as_it_arrives)
{
    static const uint32_t sizes[] = {0, UINT32_MAX, 100000, 0 /* raw */};
    static struct recorder recorder;
    struct input_options options = {.raw = _i == 3, .raw_format = {1, 16, 44100}};
    size_t given = options.raw ? 0 : WAV_HEADER_SIZE;
    make_header(recorder.bytes, 16, 2, sizes[_i]);
    memcpy(recorder.bytes + 5000, "TAG", 3); /* which turns out to be audio */
    recorder.arrived = 1001;

    struct source_io io = {read_recorder, &recorder, UNKNOWN_SIZE};
    struct input *input;
    struct error error;
    ck_assert_int_eq(cf_input_open(&io, &options, &input, &error), CUFLAC_OK);
    for (; recorder.arrived < sizeof recorder.bytes; recorder.arrived += 777) {
        for (size_t count; given + 2 <= recorder.arrived; given += 2 * count) {
            uint8_t pcm[sizeof recorder.bytes];
            ck_assert_int_eq(cf_input_read(input, pcm, sizeof pcm / 2, &count, &error), CUFLAC_OK);
            ck_assert(count > 0 && memcmp(pcm, recorder.bytes + given, 2 * count) == 0);
        }
    }
    cf_input_close(input);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_pipe_gives_each_sample_as_it_arrives, 0, 4);
    tcase_add_loop_test(tests, a_wrapped_size_is_recovered_in_a_file, 0, 3);
    tcase_add_test(tests, a_wrapped_file_that_is_also_cut_is_refused);
    tcase_add_test(tests, a_wrapped_size_is_refused_on_a_pipe);
    tcase_add_loop_test(tests, a_pipe_is_read_to_its_end_however_long_or_slow, 0, 3);
    tcase_add_loop_test(tests, a_cut_pipe_gives_its_whole_samples_before_it_fails, 0, 2);
    tcase_add_test(tests, a_file_that_shrinks_fails_and_stays_failed);
    tcase_add_test(tests, wide_samples_fit_a_buffer_of_one);
    tcase_add_test(tests, threads_open_files_at_once);
    tcase_add_test(tests, raw_samples_of_odd_depth_are_right_justified);
    tcase_add_test(tests, too_long_for_wav_names_rf64);
}
