/* Checks of what the public calls are given. */
#ifndef CUFLAC_API_ARGUMENTS_H
#define CUFLAC_API_ARGUMENTS_H

#include "base/error.h"

#include <stdbool.h>

static inline cuflac_status check_given(bool all_given, struct error *error)
{
    return all_given ? CUFLAC_OK : FAIL(error, CUFLAC_ERROR_ARGUMENT, "an argument is null");
}

#endif
