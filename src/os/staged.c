/* The name that a staged file has while it is hidden. */
#include "os/staged.h"

#include "base/hash.h"

#include <inttypes.h>
#include <stdio.h>

/* A hash of the name, since the name itself may leave no room for a suffix. */
int cf_staged_hidden_name(const char *path, char hidden[MAX_PATH_SIZE])
{
    char name[32];
    snprintf(name, sizeof name, ".cuflac-%016" PRIx64 ".tmp",
             hash_text(HASH_START, path_name(path)));
    return cf_path_beside(path, name, hidden);
}
