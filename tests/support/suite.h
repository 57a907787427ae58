/* What each Check suite gives to the shared main function. */
#ifndef CUFLAC_TESTS_SUITE_H
#define CUFLAC_TESTS_SUITE_H

#include "tests/support/sanitizers.h"

#include <check.h>

/* Adds the program's tests to `tests`. */
void add_tests(TCase *tests);

/* Called from add_tests: ends the program with the status that Automake reports as a skip. */
_Noreturn void skip_suite(const char *reason);

/* The same, but only in a build with ThreadSanitizer. */
void skip_under_thread_sanitizer(const char *reason);

#endif
