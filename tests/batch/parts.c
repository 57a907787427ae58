/* The guards against parts that no cue sheet would give. */
#include "batch/batch.h"
#include "tests/support/suite.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    SAMPLES = 10000
};

static char folder[] = "/tmp/cuflac-parts-XXXXXX";
static cuflac_encoder *encoder;
static cuflac_batch *batch;

static void set_up(void)
{
    ck_assert_ptr_nonnull(mkdtemp(folder));
    ck_assert_int_eq(chdir(folder), 0);
    FILE *file = fopen("image", "wb");
    for (int i = 0; i < 4 * SAMPLES; i++)
        fputc(i / 7, file);
    ck_assert_int_eq(fclose(file), 0);

    ck_assert_int_eq(cuflac_encoder_new(NULL, &encoder), CUFLAC_OK);
    ck_assert_int_eq(cuflac_batch_new(encoder, &batch), CUFLAC_OK);
    cuflac_batch_set(batch, CUFLAC_BATCH_RAW_INPUT, CUFLAC_RAW_ALWAYS);
    cuflac_batch_set(batch, CUFLAC_BATCH_DELETE_INPUT, 1);
}

static void tear_down(void)
{
    cuflac_batch_free(batch);
    cuflac_encoder_free(encoder);
    remove("image");
    remove("one");
    remove("two");
    ck_assert_int_eq(rmdir(folder), 0);
}

static void add_part(const char *name, const char *skip, const char *until)
{
    struct error error;
    struct track *track = calloc(1, sizeof *track);
    ck_assert_int_eq(cf_range_parse(skip, until, &track->range, &error), CUFLAC_OK);
    ck_assert_int_eq(cuflac_batch_add(batch, "image", name), CUFLAC_OK);
    struct entry *entry = &batch->list.entries[batch->list.count - 1];
    entry->track = track;
    entry->continues_job = batch->list.count > 1;
}

START_TEST(an_input_stays_if_its_parts_leave_something_out)
{
    add_part("one", _i == 0 ? "1" : NULL, "3000");
    add_part("two", _i == 1 ? "3001" : "3000", _i == 2 ? "-1" : NULL);
    ck_assert_int_eq(cuflac_batch_run(batch), CUFLAC_ERROR_ARGUMENT);
    ck_assert_ptr_nonnull(strstr(cuflac_batch_message(batch), "leave out"));
    ck_assert_int_eq(access("image", F_OK), 0);
}
END_TEST

START_TEST(two_parts_never_share_an_output)
{
    add_part("one", NULL, "3000");
    add_part("one", "3000", NULL);
    ck_assert_int_eq(cuflac_batch_run(batch), CUFLAC_ERROR_ARGUMENT);
    ck_assert_int_ne(access("one", F_OK), 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, an_input_stays_if_its_parts_leave_something_out, 0, 3);
    tcase_add_test(tests, two_parts_never_share_an_output);
}
