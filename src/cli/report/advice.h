/* What the user can do about a failure or a warning, in terms of the program's options. */
#ifndef CUFLAC_CLI_REPORT_ADVICE_H
#define CUFLAC_CLI_REPORT_ADVICE_H

#include "cuflac.h"

enum {
    MAX_ADVICE_SIZE = 256
};

/* Text to put right behind the library's message. It is empty if there is no advice. */
const char *advice_for(cuflac_cause cause);

#endif
