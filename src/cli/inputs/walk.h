/* Finds the files under folders, in a fixed order, and each folder once. */
#ifndef CUFLAC_CLI_INPUTS_WALK_H
#define CUFLAC_CLI_INPUTS_WALK_H

#include "cli/report/report.h"

struct walker {
    const char *const *extensions; /* of the files to find; ends with null */

    /* `relative` is the end of `path`, below the root. False ends the walk. */
    bool (*visit)(void *user, const char *path, const char *relative, bool first_in_folder);
    void *user;
};

/* A folder that cannot be read is reported as a failure, and the walk goes on. */
bool walk(struct report *report, const struct strings *roots, const struct walker *walker);

#endif
