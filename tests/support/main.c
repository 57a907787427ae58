/* The main function of every Check suite. */
#include "tests/support/suite.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    EXIT_SKIP = 77,
    TIMEOUT_SECONDS = 600 /* generous, for sanitizers and emulated processors */
};

void skip_suite(const char *reason)
{
    printf("skipped: %s\n", reason);
    fflush(stdout);
    _Exit(EXIT_SKIP);
}

void skip_under_thread_sanitizer(const char *reason)
{
    if (UNDER_THREAD_SANITIZER)
        skip_suite(reason);
}

int main(int argc, char **argv)
{
    (void)argc;
    TCase *tests = tcase_create("all");
    tcase_set_timeout(tests, TIMEOUT_SECONDS);
    add_tests(tests);

    Suite *suite = suite_create(argv[0]);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
