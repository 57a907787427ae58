/* The public calls on files and batches, where the program's own tests cannot reach. */
#include "tests/support/capture.h"
#include "tests/support/suite.h"

#include <FLAC/metadata.h>
#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FILES = 600, /* more than the queue of events holds */
    SAMPLES = 100
};

static char folder[] = "/tmp/cuflac-batch-XXXXXX";
static cuflac_encoder *encoder;
static cuflac_batch *batch;

static struct {
    pthread_t caller;
    int results[FILES], done, cancel_after;
    uint64_t files, bytes, total_bytes;
} seen;

/* Mono AU at 8 kHz with 16 bits, and a length of "to the end". */
static void put_audio(const char *path)
{
    static const uint8_t header[24] = {'.', 's', 'n', 'd', 0, 0, 0,    24,   255, 255, 255, 255,
                                       0,   0,   0,   3,   0, 0, 0x1F, 0x40, 0,   0,   0,   1};
    FILE *file = fopen(path, "wb");
    ck_assert_ptr_nonnull(file);
    fwrite(header, 1, sizeof header, file);
    for (int i = 0; i < 2 * SAMPLES; i++)
        fputc(i, file);
    ck_assert_int_eq(fclose(file), 0);
}

static void on_result(void *user, const cuflac_result *result)
{
    ck_assert_ptr_eq(user, &seen);
    ck_assert(pthread_equal(pthread_self(), seen.caller));
    ck_assert_int_eq(cuflac_batch_add(batch, "a", "b"), CUFLAC_ERROR_STATE);
    ck_assert_int_eq(cuflac_result_get(result, 999), -1);
    seen.results[cuflac_result_index(result)]++;
    if (cuflac_result_get(result, CUFLAC_RESULT_OUTCOME) != CUFLAC_OUTCOME_DONE)
        return;
    ck_assert_int_eq(cuflac_result_get(result, CUFLAC_RESULT_SAMPLES), SAMPLES);
    ck_assert_int_eq(access(cuflac_result_output(result), F_OK), 0);
    if (++seen.done == seen.cancel_after)
        cuflac_batch_cancel(batch);
}

static int32_t on_progress(void *user, uint64_t files, uint64_t total_files, uint64_t bytes,
                           uint64_t total_bytes)
{
    (void)user;
    ck_assert(pthread_equal(pthread_self(), seen.caller));
    ck_assert(files >= seen.files && files <= total_files && bytes >= seen.bytes);
    seen.files = files;
    seen.bytes = bytes;
    seen.total_bytes = total_bytes;
    return 0;
}

static void set_up(void)
{
    strcpy(strrchr(folder, '-'), "-XXXXXX");
    ck_assert(mkdtemp(folder) && chdir(folder) == 0);
    put_audio("in");
    memset(&seen, 0, sizeof seen);
    seen.caller = pthread_self();
    encoder = new_encoder();
    ck_assert_int_eq(cuflac_batch_new(encoder, &batch), CUFLAC_OK);
    cuflac_batch_set_callbacks(batch, on_result, NULL, on_progress, &seen);
}

static void tear_down(void)
{
    cuflac_batch_free(batch);
    cuflac_encoder_free(encoder);
    DIR *files = opendir(".");
    ck_assert_ptr_nonnull(files);
    for (const struct dirent *entry; (entry = readdir(files));)
        unlink(entry->d_name);
    closedir(files);
    ck_assert_int_eq(rmdir(folder), 0);
}

static void add_files(void)
{
    for (int i = 0; i < FILES; i++) {
        char output[16];
        snprintf(output, sizeof output, "%d", i);
        ck_assert_int_eq(cuflac_batch_add(batch, i == 7 ? "missing" : "in", output), CUFLAC_OK);
    }
}

static void *cancel_soon(void *user)
{
    poll(NULL, 0, 50);
    if (user == batch)
        cuflac_batch_cancel(batch);
    else
        cuflac_encoder_cancel(encoder);
    return NULL;
}

START_TEST(one_call_encodes_a_file_and_leaves_the_settings)
{
    put_audio("out");
    ck_assert_int_eq(cuflac_encode_file(encoder, "in", "out"), CUFLAC_OK);
    FLAC__StreamMetadata info;
    ck_assert(FLAC__metadata_get_streaminfo("out", &info));
    ck_assert_uint_eq(info.data.stream_info.total_samples, SAMPLES);
    ck_assert_uint_eq(info.data.stream_info.sample_rate, 8000);
    ck_assert_int_eq(get(encoder, CUFLAC_SAMPLES_PUSHED), SAMPLES);
    ck_assert_int_eq(get(encoder, CUFLAC_SAMPLE_RATE), 44100);
    ck_assert_int_eq(get(encoder, CUFLAC_TOTAL_SAMPLES), 0);
}
END_TEST

START_TEST(one_call_says_what_went_wrong)
{
    ck_assert_int_eq(cuflac_encode_file(encoder, "missing", "out"), CUFLAC_ERROR_SYSTEM);
    ck_assert_str_eq(cuflac_encoder_message(encoder),
                     "missing: cannot open: No such file or directory");
    ck_assert_int_eq(cuflac_encode_file(encoder, "in", NULL), CUFLAC_ERROR_ARGUMENT);
    ck_assert_int_eq(cuflac_encode_file(NULL, "in", "out"), CUFLAC_ERROR_ARGUMENT);
    ck_assert_int_eq(cuflac_encode_file(encoder, "in", "out"), CUFLAC_OK);
    ck_assert_int_eq(cuflac_encode_file(encoder, "out", "./out"), CUFLAC_ERROR_ARGUMENT);

    struct capture capture = capture_new();
    ck_assert_int_eq(capture_start(encoder, &capture, false), CUFLAC_OK);
    ck_assert_int_eq(cuflac_encode_file(encoder, "in", "other"), CUFLAC_ERROR_STATE);
    ck_assert_int_eq(cuflac_batch_run(batch), CUFLAC_ERROR_STATE);
    ck_assert_int_eq(cuflac_encoder_finish(encoder), CUFLAC_OK);
    capture_free(&capture);
}
END_TEST

START_TEST(closed_pipe_is_an_error_and_not_a_signal)
{
    int ends[2], saved = dup(STDOUT_FILENO);
    ck_assert(pipe(ends) == 0 && close(ends[0]) == 0 && dup2(ends[1], STDOUT_FILENO) >= 0);
    cuflac_status status = cuflac_encode_file(encoder, "in", "-");
    ck_assert(dup2(saved, STDOUT_FILENO) >= 0 && close(saved) == 0 && close(ends[1]) == 0);
    ck_assert_int_eq(status, CUFLAC_ERROR_SYSTEM);
    ck_assert_ptr_nonnull(strstr(cuflac_encoder_message(encoder), "Broken pipe"));
}
END_TEST

START_TEST(each_file_is_reported_once_on_the_callers_thread)
{
    add_files();
    ck_assert_int_eq(cuflac_batch_run(batch), CUFLAC_ERROR_SYSTEM);
    for (int i = 0; i < FILES; i++)
        ck_assert_int_eq(seen.results[i], 1);
    ck_assert_int_eq(seen.done, FILES - 1);
    ck_assert(seen.files == FILES && seen.bytes == seen.total_bytes && seen.bytes > 0);
    ck_assert_str_eq(cuflac_batch_message(batch),
                     "missing: cannot open: No such file or directory");
    ck_assert_int_eq(cuflac_batch_run(batch), CUFLAC_OK);
}
END_TEST

START_TEST(cancelled_batch_can_run_again)
{
    seen.cancel_after = 1;
    add_files();
    ck_assert_int_eq(cuflac_batch_run(batch), CUFLAC_ERROR_CANCELLED);
    ck_assert_int_eq(seen.results[FILES - 1], 0);

    seen.files = seen.bytes = 0;
    cuflac_batch_add(batch, "in", "again");
    ck_assert_int_eq(cuflac_batch_run(batch), CUFLAC_OK);
    ck_assert_int_eq(access("again", F_OK), 0);
}
END_TEST

START_TEST(another_thread_ends_a_wait_on_a_pipe)
{
    pthread_t thread;
    ck_assert_int_eq(mkfifo("pipe", 0600), 0);
    cuflac_batch_add(batch, "pipe", "out");
    ck_assert_int_eq(pthread_create(&thread, NULL, cancel_soon, _i ? batch : NULL), 0);
    ck_assert_int_eq(_i ? cuflac_batch_run(batch) : cuflac_encode_file(encoder, "pipe", "out"),
                     CUFLAC_ERROR_CANCELLED);
    pthread_join(thread, NULL);
    ck_assert_int_eq(access("out", F_OK), -1);
    ck_assert_int_eq(cuflac_encode_file(encoder, "in", "out"), CUFLAC_OK);
}
END_TEST

static int32_t cancel_on_progress(void *user, uint64_t samples, uint64_t total, uint64_t bytes)
{
    (void)user, (void)samples, (void)total, (void)bytes;
    return 1;
}

/* The pipe's writer stays, so only the cancellation ends it. */
START_TEST(a_cancelled_recording_is_finished)
{
    static const uint8_t silence[200000];
    ck_assert_int_eq(mkfifo("pipe", 0600), 0);
    int pipe = open("pipe", O_RDWR);
    ck_assert_int_ge(fcntl(pipe, F_SETPIPE_SZ, 2 * sizeof silence), 0);
    put_audio("pipe");
    ck_assert_int_eq(write(pipe, silence, sizeof silence), sizeof silence);

    if (_i)
        cuflac_encoder_cancel(encoder);
    cuflac_encoder_set(encoder, CUFLAC_LIVE, 1);
    cuflac_encoder_set_progress_callback(encoder, cancel_on_progress, NULL);
    ck_assert_int_eq(cuflac_encode_file(encoder, "pipe", "out.flac"), CUFLAC_ERROR_CANCELLED);
    ck_assert_int_eq(cuflac_encoder_cause(encoder), CUFLAC_CAUSE_PARTIAL_RECORDING);
    close(pipe);

    FLAC__StreamMetadata info;
    ck_assert(FLAC__metadata_get_streaminfo("out.partial.flac", &info));
    ck_assert_uint_eq(info.data.stream_info.total_samples, SAMPLES + sizeof silence / 2);
    cuflac_encoder_set_progress_callback(encoder, NULL, NULL);
    ck_assert_int_eq(cuflac_encode_file(encoder, "out.partial.flac", "out"), CUFLAC_OK);
}
END_TEST

START_TEST(bad_settings_are_refused)
{
    int64_t value;
    ck_assert_int_eq(cuflac_batch_set(batch, 999, 0), CUFLAC_ERROR_ARGUMENT);
    ck_assert_int_eq(cuflac_batch_set(batch, CUFLAC_BATCH_REPLACE, 2), CUFLAC_ERROR_ARGUMENT);
    ck_assert_int_eq(cuflac_batch_set_range(batch, "-1", NULL), CUFLAC_ERROR_ARGUMENT);
    ck_assert_int_eq(cuflac_batch_get(batch, CUFLAC_BATCH_PRESERVE_TIME, &value), CUFLAC_OK);
    ck_assert_int_eq(value, 1);
    cuflac_batch_add(batch, "in", NULL);
    ck_assert_int_eq(cuflac_batch_run(batch), CUFLAC_ERROR_ARGUMENT);
    ck_assert_int_eq(seen.results[0], 0);
}
END_TEST

START_TEST(a_mirror_splits_and_counts_its_orphans)
{
    FILE *sheet = fopen("x.cue", "w");
    fputs("FILE in WAVE\nTRACK 01 AUDIO\nINDEX 01 00:00:00\n", sheet);
    ck_assert_int_eq(fclose(sheet), 0);
    ck_assert_int_eq(cuflac_batch_set_mirror(batch, "."), CUFLAC_OK);
    for (int run = 1; run <= 2; run++) {
        int64_t orphans, replaces;
        seen.bytes = seen.files = 0;
        ck_assert_int_eq(cuflac_batch_add(batch, "x.cue", "./"), CUFLAC_OK);
        ck_assert_int_eq(cuflac_batch_run(batch), CUFLAC_OK);
        cuflac_batch_get(batch, CUFLAC_BATCH_ORPHANS, &orphans);
        cuflac_batch_get(batch, CUFLAC_BATCH_REPLACE, &replaces);
        ck_assert(orphans == 2 && !replaces && seen.results[0] == run && seen.done == 1);
    }
    ck_assert_int_eq(access("in.flac", F_OK), 0);
}
END_TEST

static void assert_tagged(const char *path, const char *title, bool has_picture)
{
    cuflac_decoder *decoder;
    assert_ok(cuflac_decoder_new(NULL, &decoder));
    assert_ok(cuflac_decoder_open_file(decoder, path));
    ck_assert_str_eq(cuflac_decoder_tag(decoder, 0), title);
    ck_assert_str_eq(cuflac_decoder_tag(decoder, 1), "ALBUM=all");
    ck_assert_ptr_null(cuflac_decoder_tag(decoder, 2));
    ck_assert(!cuflac_decoder_picture(decoder, 0, NULL, NULL, NULL, NULL) == !has_picture);
    cuflac_decoder_free(decoder);
}

START_TEST(each_file_has_its_own_tags_and_pictures)
{
    assert_ok(cuflac_encoder_add_tag(encoder, "TITLE", "untitled"));
    assert_ok(cuflac_encoder_add_tag(encoder, "ALBUM", "all"));
    ck_assert_int_eq(cuflac_batch_add_tag(batch, "TITLE", "early"), CUFLAC_ERROR_STATE);
    assert_ok(cuflac_batch_add(batch, "in", "a.flac"));
    assert_ok(cuflac_batch_add_tag(batch, "TITLE", "one"));
    assert_ok(cuflac_batch_add(batch, "in", "b.flac"));
    ck_assert_int_eq(cuflac_batch_add_tag(batch, "TITLE", NULL), CUFLAC_ERROR_ARGUMENT);
    assert_ok(cuflac_batch_add_picture(batch, 3, "image/x", NULL, 1, 1, 24, 0, "data", 4));
    assert_ok(cuflac_batch_run(batch));
    assert_tagged("a.flac", "TITLE=one", false);
    assert_tagged("b.flac", "TITLE=untitled", true);

    /* A new tag is a reason to replace a file, and what it replaces is no loss. */
    assert_ok(cuflac_encoder_clear_metadata(encoder));
    assert_ok(cuflac_batch_set(batch, CUFLAC_BATCH_OPERATION, CUFLAC_OPERATION_RECOMPRESS));
    assert_ok(cuflac_batch_set(batch, CUFLAC_BATCH_STRICT, 1));
    assert_ok(cuflac_batch_set_callbacks(batch, NULL, NULL, NULL, NULL));
    assert_ok(cuflac_batch_add(batch, "a.flac", NULL));
    assert_ok(cuflac_batch_add_tag(batch, "TITLE", "a longer one"));
    assert_ok(cuflac_batch_run(batch));
    assert_tagged("a.flac", "TITLE=a longer one", false);
}
END_TEST

static int32_t stop_the_long_file(void *user, uint64_t index, uint64_t bytes, uint64_t total)
{
    ck_assert(pthread_equal(pthread_self(), seen.caller));
    ck_assert(bytes <= total && seen.results[index] == 0);
    *(uint64_t *)user = index == 1 ? total : *(uint64_t *)user;
    return index == 1 && bytes > 0;
}

START_TEST(one_file_can_be_followed_and_cancelled)
{
    const uint64_t size = (uint64_t)1 << 33;
    uint64_t total = 0;
    put_audio("long");
    put_audio("unwanted");
    ck_assert_int_eq(truncate("long", (off_t)size), 0);
    assert_ok(cuflac_batch_set(batch, CUFLAC_BATCH_DELETE_INPUT, 1));
    assert_ok(cuflac_batch_set_file_callback(batch, stop_the_long_file, &total));
    assert_ok(cuflac_batch_add(batch, "unwanted", "unwanted.flac"));
    assert_ok(cuflac_batch_add(batch, "long", "long.flac"));
    assert_ok(cuflac_batch_add(batch, "in", "in.flac"));
    cuflac_batch_cancel_file(batch, 0);
    cuflac_batch_cancel_file(batch, 3);
    ck_assert_int_eq(cuflac_batch_run(batch), CUFLAC_ERROR_CANCELLED);
    ck_assert(total >= size && seen.done == 1 && seen.results[0] == 1 && seen.results[1] == 1);
    ck_assert(access("long.flac", F_OK) && access("unwanted.flac", F_OK) && access("in", F_OK));

    assert_ok(cuflac_batch_set_callbacks(batch, NULL, NULL, NULL, NULL));
    assert_ok(cuflac_batch_set_file_callback(batch, NULL, NULL));
    assert_ok(cuflac_batch_add(batch, "unwanted", "unwanted.flac"));
    assert_ok(cuflac_batch_run(batch));
    ck_assert_int_eq(access("long", F_OK), 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, one_call_encodes_a_file_and_leaves_the_settings);
    tcase_add_test(tests, one_call_says_what_went_wrong);
    tcase_add_test(tests, closed_pipe_is_an_error_and_not_a_signal);
    tcase_add_test(tests, each_file_is_reported_once_on_the_callers_thread);
    tcase_add_test(tests, cancelled_batch_can_run_again);
    tcase_add_loop_test(tests, another_thread_ends_a_wait_on_a_pipe, 0, 2);
    tcase_add_loop_test(tests, a_cancelled_recording_is_finished, 0, 2);
    tcase_add_test(tests, a_mirror_splits_and_counts_its_orphans);
    tcase_add_test(tests, each_file_has_its_own_tags_and_pictures);
    tcase_add_test(tests, one_file_can_be_followed_and_cancelled);
    tcase_add_test(tests, bad_settings_are_refused);
}
