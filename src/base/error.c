/* Formats errors and warnings. */
#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void cf_error_set(struct error *error, cuflac_status status, int errnum, const char *format, ...)
{
    /* Formatted in a buffer first, since an argument may be the message that it replaces. */
    char made[MAX_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(made, sizeof made, format, arguments);
    va_end(arguments);

    if (errnum != 0) {
        size_t used = strlen(made);
        snprintf(made + used, sizeof made - used, ": %s", strerror(errnum));
    }
    error->status = status;
    error->cause = CUFLAC_CAUSE_OTHER;
    memcpy(error->message, made, strlen(made) + 1);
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
