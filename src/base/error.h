/* An error and its cause, carried up to the handle whose caller reads it. */
#ifndef CUFLAC_BASE_ERROR_H
#define CUFLAC_BASE_ERROR_H

#include "cuflac.h"

/* The message is a lower-case phrase with no full stop, so that a file's name can go before it. */
struct error {
    cuflac_status status;
    char message[512];
};

/* Sets the error. A non-zero `errnum` appends ": " and the system's text for it. */
void cf_error_set(struct error *error, cuflac_status status, int errnum, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* Each sets the error and has its status as a value, for `return FAIL(...)`. */
#define FAIL(error, status, ...) (cf_error_set(error, status, 0, __VA_ARGS__), (status))
#define FAIL_SYSTEM(error, errnum, ...)                                                            \
    (cf_error_set(error, CUFLAC_ERROR_SYSTEM, errnum, __VA_ARGS__), CUFLAC_ERROR_SYSTEM)
#define FAIL_MEMORY(error) FAIL(error, CUFLAC_ERROR_MEMORY, "out of memory")
#define FAIL_CANCELLED(error) FAIL(error, CUFLAC_ERROR_CANCELLED, "cancelled")

/* Returns from the calling function if `call` fails. Only where there is nothing to clean up. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        cuflac_status tried = (call);                                                              \
        if (tried != CUFLAC_OK)                                                                    \
            return tried;                                                                          \
    } while (0)

/* Where to report something that costs no audio. The callback may be null. */
struct warner {
    cuflac_warning_callback callback;
    void *user;
};

void cf_warn(const struct warner *warner, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
