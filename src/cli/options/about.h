/* What the program prints about itself and the machine. */
#ifndef CUFLAC_CLI_OPTIONS_ABOUT_H
#define CUFLAC_CLI_OPTIONS_ABOUT_H

#include "cli/command.h"

void print_help(void);
bool print_devices(struct command *command);

/* Describes the devices too, but last, since that would hide what starting CUDA takes. */
bool print_benchmark(struct command *command);

#endif
