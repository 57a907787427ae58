/* What the program prints about itself and the machine. */
#ifndef CUFLAC_CLI_OPTIONS_ABOUT_H
#define CUFLAC_CLI_OPTIONS_ABOUT_H

#include "cli/command.h"

/* The brief help has only the options before the first heading, and fits one screen. */
void print_help(bool is_brief);
bool print_devices(struct command *command);

/* Describes the devices too, but last, since that would hide what starting CUDA takes. */
bool print_benchmark(struct command *command);

#endif
