/* Fills the batch from the files, folders and lists that the command names. */
#ifndef CUFLAC_CLI_INPUTS_INPUTS_H
#define CUFLAC_CLI_INPUTS_INPUTS_H

#include "cli/report/report.h"

/*
 * Counts the files in the report, and says whether any is a pipe or a device. Returns false once it
 * has said what went wrong.
 */
bool gather_inputs(struct report *report, bool *has_pipe);

/* ---- walk.c ---- */

/*
 * `relative` is the end of `path`, below the named folder. `is_output` says that the file is within
 * an output folder below that one. False ends the walk.
 */
typedef bool file_visitor(void *user, const char *path, const char *relative, bool is_output);

/*
 * Visits the files under these folders, in a fixed order. Each folder starts an album of the batch,
 * but in a mirror the discs of one parent share theirs. A folder that cannot be read is reported as
 * a failure, and the walk goes on. `doubtful` is set to a named folder that has such a folder, or
 * no file at all.
 */
bool walk(struct report *report, const struct strings *paths, file_visitor *visit, void *user,
          const char **doubtful);

/* How much of a path is its album's folder in a mirror: all but the name, less a part like CD1/. */
size_t album_folder_length(const char *path);

/* Whether two paths lead to one folder that exists. */
bool is_one_folder(const char *a, const char *b);

#endif
