/* Safe outputs, pipes and paths. This is built a second time without Linux's extras. */
#include "base/hash.h"
#include "os/attributes.h"
#include "os/folder.h"
#include "os/pipe.h"
#include "os/staged.h"
#include "tests/support/suite.h"

#include <stdlib.h>
#include <unistd.h>

static char folder[] = "/tmp/cuflac-files-XXXXXX";
static atomic_bool cancelled;
static struct error error;

static bool count_entry(void *count, const char *path, enum file_kind kind)
{
    (void)path;
    (void)kind;
    return ++*(int *)count;
}

static int entries(void)
{
    int count = 0;
    ck_assert_int_eq(cf_folder_list("./", count_entry, &count), 0);
    return count;
}

static void set_up(void)
{
    ck_assert_ptr_nonnull(mkdtemp(folder));
    ck_assert_int_eq(chdir(folder), 0);
}

/* Also shows that nothing else was left behind. */
static void tear_down(void)
{
    cf_path_delete("out");
    ck_assert_int_eq(rmdir(folder), 0);
}

static void stage(struct staged *staged, const char *content)
{
    *staged = (struct staged){.path = "out", .cancelled = &cancelled};
    ck_assert_int_eq(cf_staged_create(staged, false, false, &error), CUFLAC_OK);
    ck_assert_int_eq(cf_file_write_at(staged->file, 0, content, strlen(content)), 0);
}

static uint64_t size_of_output(void)
{
    struct file_info info;
    cf_path_info("out", &info);
    return info.size;
}

START_TEST(a_file_gets_its_name_only_when_published_and_replaces_only_on_request)
{
    struct staged first, second;
    stage(&first, "one");
    ck_assert_int_ne(access("out", F_OK), 0);
    ck_assert_int_eq(cf_staged_publish(&first, &error), CUFLAC_OK);

    struct file_info old = {
        .permissions = 0640, .user = getuid(), .group = getgid(), .written = {5}};
    stage(&second, "three");
    ck_assert_int_eq(cf_copy_all_attributes(first.file, &old, &second, &error), CUFLAC_OK);
    ck_assert_int_eq(cf_staged_publish(&second, &error), CUFLAC_ERROR_EXISTS);
    ck_assert_uint_eq(size_of_output(), 3);
    ck_assert_int_eq(cf_staged_replace(&second, &error), CUFLAC_OK);
    struct file_info now;
    ck_assert_int_eq(cf_path_info("out", &now), 0);
    ck_assert(now.size == 5 && now.permissions == 0640 && now.written.tv_sec == 5);
}
END_TEST

START_TEST(only_a_file_that_nobody_writes_is_swept_away)
{
    struct staged staged;
    stage(&staged, "one");
    int visible = entries();
#ifdef CUFLAC_PLAIN_POSIX
    ck_assert_int_eq(visible, 1);
#endif
    cf_staged_sweep("out");
    ck_assert_int_eq(entries(), visible);
    ck_assert_int_eq(cf_file_close(staged.file), 0);
    cf_staged_sweep("out");
    ck_assert_int_eq(entries(), 0);
}
END_TEST

START_TEST(a_cancelled_pipe_ends_after_what_it_held)
{
    int ends[2];
    char bytes[8];
    size_t count;
    ck_assert_int_eq(pipe(ends), 0);
    struct pipe_reader reader = cf_pipe_reader(ends[0], &cancelled);
    ck_assert_int_eq(cf_pipe_write(ends[1], "abc", 3, &cancelled), 0);
    cancelled = true;
    ck_assert(cf_pipe_read(&reader, bytes, 2, &count) == 0 && count == 2);
    ck_assert_int_eq(cf_pipe_write(ends[1], "late", 4, &cancelled), 0);
    ck_assert(cf_pipe_read(&reader, bytes, 8, &count) == 0 && count == 1 && bytes[0] == 'c');
    ck_assert(cf_pipe_read(&reader, bytes, 8, &count) == 0 && count == 0);
    close(ends[0]);
    ck_assert_int_eq(cf_pipe_write(ends[1], "x", 1, &cancelled), EPIPE);
}
END_TEST

START_TEST(a_folder_has_one_spelling_even_before_it_exists)
{
    char plain[MAX_PATH_SIZE], winding[MAX_PATH_SIZE];
    ck_assert_int_eq(symlink(".", "out"), 0);
    ck_assert_int_eq(cf_path_resolve_folder("new/file", plain), 0);
    ck_assert_int_eq(cf_path_resolve_folder("out/other/.././new//name", winding), 0);
    ck_assert_str_eq(plain, winding);
    ck_assert(*plain == '/' && strstr(plain, "/new/"));
}
END_TEST

START_TEST(letter_case_is_ignored_in_any_script)
{
    ck_assert_uint_eq(cf_hash_ignoring_case(HASH_START, "Été Ωж\xFF"),
                      cf_hash_ignoring_case(HASH_START, "éTÉ ωЖ\xFF"));
    ck_assert_uint_ne(cf_hash_ignoring_case(HASH_START, "é"),
                      cf_hash_ignoring_case(HASH_START, "è"));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, a_file_gets_its_name_only_when_published_and_replaces_only_on_request);
    tcase_add_test(tests, only_a_file_that_nobody_writes_is_swept_away);
    tcase_add_test(tests, a_cancelled_pipe_ends_after_what_it_held);
    tcase_add_test(tests, a_folder_has_one_spelling_even_before_it_exists);
    tcase_add_test(tests, letter_case_is_ignored_in_any_script);
}
