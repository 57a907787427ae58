/* Fills the batch from the files, folders and lists that the command names. */
#ifndef CUFLAC_CLI_INPUTS_INPUTS_H
#define CUFLAC_CLI_INPUTS_INPUTS_H

#include "cli/report/report.h"

/*
 * Counts the files in the report, and says whether any is a pipe or a device. Returns false once it
 * has said what went wrong.
 */
bool gather_inputs(struct report *report, bool *has_pipe);

#endif
