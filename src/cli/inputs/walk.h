/* Finds the files under folders, in a fixed order, and each folder once. */
#ifndef CUFLAC_CLI_INPUTS_WALK_H
#define CUFLAC_CLI_INPUTS_WALK_H

#include "cli/report/report.h"

/*
 * `relative` is the end of `path`, below the root. `is_output` says that the file is within an
 * output folder below the root. False ends the walk.
 */
typedef bool file_visitor(void *user, const char *path, const char *relative, bool is_output);

/*
 * Each folder starts an album of the batch, but in a mirror the discs of one parent share theirs. A
 * folder that cannot be read is reported as a failure, and the walk goes on. `doubtful` is set
 * to a root that has such a folder, or no file at all.
 */
bool walk(struct report *report, const struct strings *roots, file_visitor *visit, void *user,
          const char **doubtful);

/* How much of a path is its album's folder in a mirror: all but the name, less a part like CD1/. */
size_t album_folder_length(const char *path);

/* Whether two paths lead to one folder that exists. */
bool is_one_folder(const char *a, const char *b);

#endif
