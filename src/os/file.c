/* Turns a failure of the system into an error. */
#include "os/file.h"

#include <stdarg.h>
#include <stdio.h>

cuflac_status cf_check(struct error *error, int failure, const char *format, ...)
{
    if (failure == 0)
        return CUFLAC_OK;
    if (failure == ECANCELED)
        return FAIL_CANCELLED(error);
    char action[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(action, sizeof action, format, arguments);
    va_end(arguments);
    char room[MAX_FAILURE_TEXT];
    return FAIL_SYSTEM(error, 0, "%s: %s", action, cf_failure_text(failure, room));
}
