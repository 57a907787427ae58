/* What the library says of itself and of the processor. */
#include "codec/dsp/dsp.h"
#include "cuflac.h"
#include "os/thread.h"

const char *cuflac_version(void)
{
    return PACKAGE_VERSION;
}

const char *cuflac_status_text(cuflac_status status)
{
    static const char *const texts[] = {
        [CUFLAC_OK] = "no error",
        [CUFLAC_ERROR_ARGUMENT] = "bad argument",
        [CUFLAC_ERROR_STATE] = "call out of order",
        [CUFLAC_ERROR_MEMORY] = "out of memory",
        [CUFLAC_ERROR_SYSTEM] = "system error",
        [CUFLAC_ERROR_INPUT] = "bad input",
        [CUFLAC_ERROR_EXISTS] = "the output exists",
        [CUFLAC_ERROR_VERIFY] = "verification failed",
        [CUFLAC_ERROR_DEVICE] = "no usable GPU",
        [CUFLAC_ERROR_CALLBACK] = "a callback failed",
        [CUFLAC_ERROR_CANCELLED] = "cancelled",
        [CUFLAC_ERROR_NO_ROOM] = "the output does not fit",
    };
    return (uint32_t)status < sizeof texts / sizeof *texts ? texts[status] : "unknown status";
}

int32_t cuflac_cpu_cores(void)
{
    return (int32_t)cf_usable_cores();
}

const char *cuflac_cpu_instruction_set(void)
{
    return cf_instruction_set_name(cf_cpu_instruction_set());
}
