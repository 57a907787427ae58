/* An error and its cause, carried up to the handle whose caller reads it. */
#ifndef CUFLAC_BASE_ERROR_H
#define CUFLAC_BASE_ERROR_H

#include "cuflac.h"

enum {
    MAX_MESSAGE_SIZE = 2 * 4096 + 512 /* room for two of the longest paths, so none is cut short */
};

/*
 * The message is a lower-case phrase with no full stop, so that a file's name can go before it. It
 * names none of the program's options: the program adds its advice behind it, by the cause.
 */
struct error {
    cuflac_status status;
    cuflac_cause cause;
    char message[MAX_MESSAGE_SIZE];
};

/* Much cheaper than filling the whole structure with zeros. */
static inline void clear_error(struct error *error)
{
    error->status = CUFLAC_OK;
    error->cause = CUFLAC_CAUSE_OTHER;
    error->message[0] = '\0';
}

/* Sets the error. A non-zero `errnum` appends ": " and the system's text for it. */
void cf_error_set(struct error *error, cuflac_status status, int errnum, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* Each sets the error and has its status as a value, for `return FAIL(...)`. */
#define FAIL(error, status, ...) (cf_error_set(error, status, 0, __VA_ARGS__), (status))
#define FAIL_BECAUSE(error, status, why, ...)                                                      \
    (cf_error_set(error, status, 0, __VA_ARGS__), (error)->cause = (why), (status))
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
    void (*callback)(void *user, const struct error *warning);
    void *user;
};

void cf_warn_because(const struct warner *warner, cuflac_cause cause, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
#define cf_warn(warner, ...) cf_warn_because(warner, CUFLAC_CAUSE_OTHER, __VA_ARGS__)

#endif
