/* Formats errors and warnings. */
#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void cf_error_set(struct error *error, cuflac_status status, int errnum, const char *format, ...)
{
    /* Formatted aside, since an argument may be the message that it replaces. */
    struct error made = {.status = status};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(made.message, sizeof made.message, format, arguments);
    va_end(arguments);

    if (errnum != 0) {
        size_t used = strlen(made.message);
        snprintf(made.message + used, sizeof made.message - used, ": %s", strerror(errnum));
    }
    *error = made;
}

void cf_warn_because(const struct warner *warner, cuflac_cause cause, const char *format, ...)
{
    if (!warner->callback)
        return;
    struct error warning = {.cause = cause};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(warning.message, sizeof warning.message, format, arguments);
    va_end(arguments);
    warner->callback(warner->user, &warning);
}
