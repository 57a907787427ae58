/* Checks of what the public calls are given. */
#ifndef CUFLAC_API_ARGUMENTS_H
#define CUFLAC_API_ARGUMENTS_H

#include "api/sample_type.h"
#include "base/error.h"

static inline cuflac_status check_given(bool all_given, struct error *error)
{
    return all_given ? CUFLAC_OK : FAIL(error, CUFLAC_ERROR_ARGUMENT, "an argument is null");
}

static inline cuflac_status check_type(int32_t type, struct error *error)
{
    return type_is_known(type) ? CUFLAC_OK
                               : FAIL(error, CUFLAC_ERROR_ARGUMENT, "unknown type of sample");
}

#endif
